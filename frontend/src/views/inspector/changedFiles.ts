/** The files that the run changed, for the summary and for a selected edit. */
import { createContext } from "react";
import type { Schemas } from "../../api/types";
import type { Loaded } from "../../api/useLoad";
import { useExplorer, useWholeAnswer } from "../../trace/context";

export type ChangedFile = Schemas["ChangedFile"];
type Answer = Schemas["ChangedFiles"];

export const Changes = createContext<Loaded<Answer> | null>(null);

export function useChangedFiles(): Loaded<Answer> {
  const mayEdit = useExplorer().overview.traces.some((trace) => trace.tool_count + trace.call_count > 0);
  return useWholeAnswer<Answer>(mayEdit ? "files" : null);
}

/** The folder that all paths begin with, if there are several. It ends with a slash. */
export function commonFolder(paths: string[]): string {
  const folderOf = (path: string) => path.slice(0, path.lastIndexOf("/") + 1);
  let common = paths.length > 1 ? folderOf(paths[0]) : "";
  for (const path of paths) while (!path.startsWith(common)) common = folderOf(common.slice(0, -1));
  return common === "/" ? "" : common;
}
