import type { Kind, Trace } from "../api/types";

export type Difference = "added" | "removed" | "moved" | "reordered" | "changed";

export type ComparedNode = [
  key: string,
  duration: number | null,
  tokens: number | null,
  cost: number | null,
  failed: boolean,
];

export type ComparedPair = [
  depth: number,
  kind: Kind,
  category: string | null,
  name: string,
  differences: Difference[],
  a: ComparedNode | null,
  b: ComparedNode | null,
  movedFrom: string[] | null,
];

export interface ComparedRun {
  trace: Trace;
  estimated_cost_usd: number | null;
}

export interface Comparison {
  a: ComparedRun;
  b: ComparedRun;
  pairs: ComparedPair[];
  first_divergence: number | null;
}

export interface ChangedField {
  path: string;
  change: "added" | "removed" | "changed";
  a: string;
  b: string;
}

export interface ChangedFields {
  fields: ChangedField[];
  more: boolean;
}
