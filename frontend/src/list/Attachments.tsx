import type { NodeDetail } from "../api/types";

export function Attachments(_props: { node: NodeDetail }) {
  return null;
}
