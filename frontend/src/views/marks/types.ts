import type { Schemas } from "../../api/types";

export type MarkRow = Schemas["MarkRow"];
