import type { Schemas } from "../../api/types";

export type ChangedField = Schemas["ChangedField"];
export type ChangedFields = Schemas["ChangedFields"];
export type ComparedNode = Schemas["ComparedNode"];
export type ComparedPair = Schemas["ComparedPair"];

export type Comparison = Schemas["Comparison"];
export type Difference = ComparedPair[5][number];
