import { getJson } from "../../api/http";
import type { Schemas } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { CodeBlock } from "../../ui/CodeBlock";

export type FollowedPath = Schemas["PathInFollowing"];

/** The paths that are followed, asked for again whenever `now` changes. */
export function useFollowedPaths(now: number) {
  return useLoad("followed", (signal) => getJson<Schemas["FollowedPaths"]>("/api/ui/followed", {}, { signal }), now);
}

export function FollowCommand() {
  return <CodeBlock language="bash" code="relay-web serve ~/.claude/projects ~/.codex/sessions --follow" />;
}
