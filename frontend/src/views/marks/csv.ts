/** The table of marks as a file for a spreadsheet. */
import type { DataSource } from "../../api/source";
import { SECOND } from "../../model/format";
import type { NodeIndex, Tree } from "../../model/tree";
import { byId } from "../../trace/useEntries";
import { ancestryOf, fieldOf } from "./table";
import type { MarkRow } from "./types";

const MARKS_AT_ONCE = 400;
const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;

/** A spreadsheet runs a cell that begins like a formula, so such text gets a quote before it. Numbers stay numbers. */
export function csvCell(text: string): string {
  const safe = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(text) && !NUMBER.test(text) ? `'${text}` : text;
  return /^[\w.:+-]*$/.test(safe) ? safe : `"${safe.replaceAll('"', '""')}"`;
}

const csvLine = (cells: string[]): string => `${cells.map(csvCell).join(",")}\r\n`;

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
  // The byte order mark tells Excel that the file is UTF-8.
  const lines = [
    "\ufeff",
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
  return new Blob(lines, { type: "text/csv;charset=utf-8" });
}
