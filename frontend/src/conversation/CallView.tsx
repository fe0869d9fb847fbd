import type { NodeDetail } from "../api/types";

export function CallView(_props: { node: NodeDetail }) {
  return null;
}
