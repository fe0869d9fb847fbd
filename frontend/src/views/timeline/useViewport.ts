import { type Axis, confine, type Range, readRange, writeRange, zoomed } from "../../model/axis";
import { getParam, setParams, useParam } from "../../ui/router";

/** Room at both ends of the track, so that a glyph at the first or last instant is whole. */
export const INSET_PX = 12;

/** The stretch of the axis that is in view. It lives in the URL as times, and is worked on as places. */
export interface Viewport {
  axis: Axis;
  widthPx: number;
  /** The last time that there is: the present, during a run. */
  end: number;
  /** The place of `end`. */
  whole: number;
  places: Range;
  isZoomed: boolean;
  pxOf(time: number): number;
  timeAtPx(px: number): number;
  show(places: Range | null, options?: { push?: boolean }): void;
  /** Show a range of time, with some room around it. */
  fit(times: Range): void;
  zoom(factor: number, atPx?: number): void;
  pan(byPx: number): void;
}

export function useViewport(axis: Axis, end: number, widthPx: number): Viewport {
  const whole = Math.max(axis.placeOf(end), 1);
  const innerPx = Math.max(1, widthPx - 2 * INSET_PX);
  const read = (text: string | null): Range => {
    const times = readRange(text);
    return (times && confine([axis.placeOf(times[0]), axis.placeOf(times[1])], whole)) ?? [0, whole];
  };
  const places = read(useParam("range")[0]);
  const placesPerPx = (places[1] - places[0]) / innerPx;
  // Wheel events come faster than renders, so each starts from the URL and not from this render.
  const current = () => read(getParam("range"));

  function show(wanted: Range | null, options?: { push?: boolean }) {
    const range = wanted && confine(wanted, whole);
    setParams({ range: range && writeRange([axis.timeAt(range[0]), axis.timeAt(range[1])]) }, options);
  }

  return {
    axis,
    widthPx,
    end,
    whole,
    places,
    isZoomed: places[1] - places[0] < whole,
    pxOf: (time) => INSET_PX + (axis.placeOf(Math.min(time, end)) - places[0]) / placesPerPx,
    timeAtPx: (px) => axis.timeAt(places[0] + (px - INSET_PX) * placesPerPx),
    show,
    fit(times) {
      const [from, to] = times.map((time) => axis.placeOf(Math.min(time, end)));
      const room = to > from ? (to - from) * 0.08 : (places[1] - places[0]) / 20;
      if (!Number.isNaN(from)) show([from - room, to + room], { push: true });
    },
    zoom(factor, atPx = widthPx / 2) {
      show(zoomed(current(), Math.max(0, Math.min(1, (atPx - INSET_PX) / innerPx)), factor));
    },
    pan(byPx) {
      const [from, to] = current();
      const by = (byPx * (to - from)) / innerPx;
      show([from + by, to + by]);
    },
  };
}
