import { useEffect } from "react";
import { boot, standalone } from "../../api/boot";
import { getJson } from "../../api/http";
import type { Trace } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { useExplorer, useSession } from "../../trace/context";
import { navigate, urlWith } from "../../ui/router";
import { Notice } from "../../ui/States";

/** The server sends no more. It is asked why: a session's traces may have merged into one that has another session. */
export function Ended() {
  const { overview, connection } = useExplorer();
  const isSession = useSession() !== null;
  const isGone = connection === "gone";
  const path = isGone && !standalone ? `/api/v1/traces/${overview.traces[0].id}` : null;
  const { data, error } = useLoad(path, (signal) => getJson<Trace>(path ?? "", {}, { signal }));
  const successor = isSession ? data?.url : undefined;
  useEffect(() => {
    if (successor) navigate(successor + new URL(urlWith({ project: null })).search, { replace: true });
  }, [successor]);

  if (successor || (path && !data && !error)) return null;
  // In a team, the reader may have been removed from the project.
  const whyGone = (boot.team && error?.message) || "This has been deleted, or its link has ended.";
  return (
    <div role="alert" className="workspace-notice">
      <Notice tone="warn">{isGone ? whyGone : "You may no longer see this."} The page shows what it had loaded.</Notice>
    </div>
  );
}
