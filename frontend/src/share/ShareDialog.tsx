import type { Trace } from "../api/types";

export function ShareDialog(_props: { trace: Trace | null; onClose(): void }) {
  return null;
}
