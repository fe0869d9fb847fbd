export interface Series {
  key: string;
  instrument: string;
  name: string;
  kind: "counter" | "up_down_counter" | "gauge" | "histogram";
  accumulates: boolean;
  unit: string | null;
  description: string | null;
  label: string;
  boundaries: number[] | null;
  marks: number[];
  values: number[];
  buckets: number[];
}

export interface MetricPage {
  cursor: number;
  more: boolean;
  series: Series[];
  rejected: [number, string][];
  estimates: [number, number][];
}
