import "./Following.css";
import { useState } from "react";
import { getJson } from "../../api/http";
import type { Schemas } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { formatCount, plural } from "../../model/format";
import { CodeBlock } from "../../ui/CodeBlock";
import { Link } from "../../ui/router";
import { useNow } from "../../ui/useNow";

export type FollowedPath = Schemas["PathInFollowing"];

const IDLE_MS = 5000;

/** The paths that are followed, asked for again whenever `now` changes. */
export function useFollowedPaths(now: number) {
  return useLoad("followed", (signal) => getJson<Schemas["FollowedPaths"]>("/api/ui/followed", {}, { signal }), now);
}

export function FollowCommand() {
  return <CodeBlock language="bash" code="relay-web serve ~/.claude/projects ~/.codex/sessions --follow" />;
}

/** Says how far the reading of followed files has got, for as long as that lasts. */
export function ReadingProgress() {
  const [isBusy, setBusy] = useState(true);
  const paths = useFollowedPaths(useNow(isBusy ? undefined : IDLE_MS)).data?.results ?? [];
  const reading = paths.filter(({ state }) => state === "reading");
  if (isBusy !== reading.length > 0) setBusy(!isBusy);
  const files = reading.reduce((sum, path) => sum + path.files, 0);
  const read = reading.reduce((sum, path) => sum + path.files - path.unread_files, 0);
  // One file that is being written is no backlog.
  if (files - read < 2) return null;
  return (
    <Link href="/connect" className="reading-progress">
      <progress aria-label="Followed files read" max={files} value={read} />
      Read {formatCount(read)} of {plural(files, "followed file")}
    </Link>
  );
}
