export interface MarkRow {
  id: number;
  summary: string;
  fields: Record<string, string>;
}

export interface PresentedMark {
  summary: string;
  presenter: string | null;
  fields: [string, string][];
  columns: string[];
  rows: string[][];
  row_count: number;
  problem: string | null;
}
