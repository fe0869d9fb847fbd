import type { Schemas } from "../../api/types";

export type Entry = Schemas["Entry"];
export type Piece = Schemas["Piece"];
export type Said = Schemas["Said"];
export type ToolBlock = Schemas["ToolBlock"];
