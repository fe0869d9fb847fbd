import { type ComponentProps, useLayoutEffect, useRef } from "react";
import { useTheme } from "./theme";

interface Props extends ComponentProps<"canvas"> {
  width: number;
  height: number;
  /** Called after every render with a cleared context that measures in CSS pixels. */
  draw(context: CanvasRenderingContext2D): void;
}

/** A picture that is sharp at any pixel density. Screen readers pass over it, so say the same elsewhere. */
export function Canvas({ width, height, draw, style, ...rest }: Props) {
  const element = useRef<HTMLCanvasElement>(null);
  const ratio = devicePixelRatio;
  useTheme();
  useLayoutEffect(() => {
    const context = element.current?.getContext("2d");
    if (!context || width <= 0) return;
    context.reset();
    context.scale(ratio, ratio);
    draw(context);
  });
  const size = { width: Math.max(0, Math.round(width * ratio)), height: Math.round(height * ratio) };
  return <canvas ref={element} aria-hidden {...size} style={{ width, height, ...style }} {...rest} />;
}
