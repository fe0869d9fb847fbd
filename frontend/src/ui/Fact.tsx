import type { ReactNode } from "react";

/** One line of a `<dl className="facts">`. It is left out if there is nothing to say. */
export function Fact({ name, children }: { name: string; children: ReactNode }) {
  if (children == null || children === false || children === "") return null;
  return (
    <>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </>
  );
}
