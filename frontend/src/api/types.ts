/** The JSON that the server sends. */

export type Json = null | boolean | number | bigint | string | Json[] | { [key: string]: Json };
export type Kind = "scope" | "mark" | "message";
export type Status = "open" | "ok" | "error" | "unset";
export type Severity = "trace" | "debug" | "info" | "warn" | "error" | "fatal";
export type TraceStatus = "running" | "incomplete" | "error" | "ok";

export interface Usage {
  input_tokens: number | null;
  output_tokens: number | null;
  cached_tokens: number | null;
  cost_usd: number | null;
}

export interface Trace {
  id: string;
  url: string;
  project: string;
  root: string;
  name: string;
  title: string | null;
  session: string | null;
  status: TraceStatus;
  start: string | null;
  end: string | null;
  last: string | null;
  received: string;
  node_count: number;
  mark_count: number;
  error_count: number;
  call_count: number;
  usage: Usage;
  stated_usage: Usage | null;
  pinned: boolean;
  agent: string | null;
  models: string[];
  task: string | null;
  reward: number | null;
  exception: string | null;
  notes: string[];
}

export interface TracePage {
  results: Trace[];
  next: string | null;
}

export interface NodeDetail {
  key: string;
  parent: string | null;
  kind: Kind;
  name: string;
  category: string | null;
  start: string | null;
  end: string | null;
  status: Status | null;
  flags: string[];
  model: string | null;
  usage: Usage | null;
  severity: Severity | null;
  role: string | null;
  trace: string;
  ancestry: string[];
  parent_uuid: string | null;
  attributes: Json[];
  metadata: Json;
  category_profile: Json;
  data_schema: Json;
  data: Json;
  input: Json;
  output: Json;
  error: string | null;
  extra: Record<string, Json>;
  notes: string[];
}

export interface RawRecords {
  records: { form: string; slot: string; text: string; in_force: boolean }[];
}

export interface ImportReport {
  traces: { id: string; url: string }[];
  added: number;
  duplicates: number;
  masked: number;
  skipped: number;
  problems: { file: string | null; line: number | null; message: string }[];
  problem_count: number;
}

export interface Columns {
  origin: string;
  strings: (string | null)[];
  id: number[];
  parent: number[];
  key: string[];
  kind: number[];
  name: number[];
  category: number[];
  status: number[];
  flags: number[];
  model: number[];
  severity: number[];
  role: number[];
  start: (number | null)[];
  end: (number | null)[];
  at: (number | null)[];
  position: number[];
  usage: [number, number | null, number | null, number | null, number | null][];
}

export interface Neighbour {
  id: string;
  name: string;
  title: string | null;
}

export interface Overview {
  traces: Trace[];
  node_count: number;
  previous: Neighbour | null;
  next: Neighbour | null;
  quiet_names: string[];
}

export interface Update {
  epoch: string;
  cursor: number;
  more: boolean;
  nodes: Columns;
  overview: Overview;
}

export interface Hits {
  ids: number[];
}
