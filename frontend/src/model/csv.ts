/** Text for a spreadsheet. */

const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;

/** A spreadsheet runs a cell that begins like a formula, so such text gets a quote before it. Numbers stay numbers. */
export function csvCell(text: string): string {
  const safe = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(text) && !NUMBER.test(text) ? `'${text}` : text;
  return /^[\w.:+-]*$/.test(safe) ? safe : `"${safe.replaceAll('"', '""')}"`;
}

export const csvLine = (cells: string[]): string => `${cells.map(csvCell).join(",")}\r\n`;

/** The byte order mark tells Excel that the file is UTF-8. */
export const csvFile = (lines: string[]): Blob => new Blob(["\ufeff", ...lines], { type: "text/csv;charset=utf-8" });
