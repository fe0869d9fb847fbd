import type { NodeDetail } from "../api/types";

export function Presentation(_props: { node: NodeDetail }) {
  return null;
}
