import { useState } from "react";
import { formatCount, plural } from "../../model/format";
import { useFollowedPaths } from "../../parts/connecting/Following";
import { Link } from "../../ui/router";
import { Notice } from "../../ui/States";
import { useNow } from "../../ui/useNow";

const IDLE_MS = 5000;
/** The few files of a run that is being written are no backlog, and must not make the list jump. */
const LEAST_BACKLOG = 50;

/** How far the reading of followed files has got, for as long as that lasts. */
export function FollowingProgress() {
  const [isShown, setShown] = useState(false);
  const paths = useFollowedPaths(useNow(isShown ? undefined : IDLE_MS)).data?.results ?? [];
  const reading = paths.filter(({ state }) => state === "reading");
  const files = reading.reduce((sum, path) => sum + path.files, 0);
  const unread = reading.reduce((sum, path) => sum + path.unread_files, 0);
  if (isShown ? unread === 0 : unread >= LEAST_BACKLOG || (unread > 0 && unread > files / 2)) setShown(!isShown);
  if (!isShown) return null;
  return (
    <div role="status" className="list-following">
      <Notice>
        Read {formatCount(files - unread)} of {plural(files, "file")} in the <Link href="/connect">followed paths</Link>
        .
        <progress aria-label="Followed files read" max={files} value={files - unread} />
      </Notice>
    </div>
  );
}
