import { Snippets } from "./Snippets";

/** For the empty list: the two shortest ways to connect. */
export function QuickSnippet() {
  return <Snippets only={["toml", "python"]} />;
}
