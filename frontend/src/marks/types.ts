import type { Schemas } from "../api/types";

export type MarkRow = Schemas["MarkRow"];
export type PresentedMark = Schemas["PresentedMark"];
