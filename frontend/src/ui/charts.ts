import { colorOf } from "./theme";

/** How an axis of any chart looks in the present theme. */
export const axisStyle = () => ({
  stroke: colorOf("--text-muted"),
  font: `11px ${getComputedStyle(document.body).fontFamily}`,
  ticks: { show: false },
  grid: { stroke: colorOf("--border"), width: 1 },
});
