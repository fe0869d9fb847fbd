export interface Piece {
  type: "text" | "reasoning" | "json" | "media";
  text: string;
  name: string | null;
  omitted: number;
}

export interface ToolBlock {
  name: string | null;
  summary: string;
  arguments: Piece[];
  result: Piece[] | null;
  failed: boolean;
  scope: string | null;
}

export interface Said {
  role: string;
  pieces: Piece[];
  tools: ToolBlock[];
}

export interface Entry {
  id: number;
  messages: Said[];
  repeated: number;
  reply: Piece[];
  tools: ToolBlock[];
  summary: string;
  error: string | null;
  estimated_cost_usd: number | null;
}
