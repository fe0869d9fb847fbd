import { useState } from "react";
import { useExplorer } from "./context";

/** Whether nodes have arrived since this was first called. A session at rest does not say that a turn will follow. */
export function useHasGrown(): boolean {
  const count = useExplorer().overview.node_count;
  const [atFirst] = useState(count);
  return count > atFirst;
}
