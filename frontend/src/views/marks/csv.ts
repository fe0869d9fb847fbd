/** The table of marks as a file for a spreadsheet. */
import type { DataSource } from "../../api/source";
import { csvFile, csvLine } from "../../model/csv";
import { SECOND } from "../../model/format";
import type { NodeIndex, Tree } from "../../model/tree";
import { byId } from "../../trace/useEntries";
import { ancestryOf, fieldOf } from "./table";
import type { MarkRow } from "./types";

const MARKS_AT_ONCE = 400;

function timeOf(tree: Tree, node: NodeIndex): string {
  if (tree.origin === null || Number.isNaN(tree.start[node])) return "";
  const ns = tree.origin + BigInt(Math.round(tree.start[node]));
  const fraction = ((ns % 1_000_000_000n) + 1_000_000_000n) % 1_000_000_000n;
  const clock = new Date(Number((ns - fraction) / 1_000_000n)).toISOString().slice(0, 19);
  return `${clock}.${String(fraction).padStart(9, "0")}Z`;
}

export async function marksCsv(
  { source, tree, zero }: { source: DataSource; tree: Tree; zero: number },
  marks: Int32Array,
  paths: string[],
): Promise<Blob> {
  const lines = [
    csvLine(["time", "offset_seconds", "name", "severity", "ancestry", "flags", "summary", ...paths, "key"]),
  ];
  for (let from = 0; from < marks.length; from += MARKS_AT_ONCE) {
    const batch = [...marks.subarray(from, from + MARKS_AT_ONCE)];
    const ids = batch.map((node) => tree.ids[node]).join(" ");
    const found = byId(await source.get<{ entries: MarkRow[] }>("marks", { ids, field: paths }));
    for (const node of batch) {
      const [row, offset] = [found.get(tree.ids[node]), (tree.start[node] - zero) / SECOND];
      lines.push(
        csvLine([
          timeOf(tree, node),
          Number.isNaN(offset) ? "" : offset.toFixed(9),
          tree.name(node),
          tree.severity(node) ?? "",
          ancestryOf(tree, node).join(" > "),
          tree.flags(node).join(" "),
          row?.summary ?? "",
          ...paths.map((path) => fieldOf(row, path)),
          tree.keys[node],
        ]),
      );
    }
  }
  return csvFile(lines);
}
