export interface Snippet {
  id: string;
  title: string;
  steps: { text: string; language: string; code: string }[];
}

export interface Producer {
  key: string;
  project: string | null;
  name: string;
  transport: string;
  address: string;
  connected: boolean;
  events: number;
  last_seen: string | null;
  refusal_count: number;
  refusals: { reason: string; count: number; last_seen: string | null }[];
}
