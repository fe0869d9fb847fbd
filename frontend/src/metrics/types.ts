import type { Schemas } from "../api/types";

export type MetricPage = Schemas["MetricPage"];
export type Series = Schemas["Series"];
