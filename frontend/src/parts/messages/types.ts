import type { Schemas } from "../../api/types";

export type Passage = Schemas["DrawnPassage"];
export type Piece = Schemas["Piece"];
export type Said = Schemas["Said"];
export type ToolBlock = Schemas["ToolBlock"];
