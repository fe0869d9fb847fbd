import "./Attachments.css";
import { AudioLines, Image } from "lucide-react";
import { useContext, useMemo, useState } from "react";
import { useRecovery } from "../../api/recovery";
import type { NodeDetail } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { ExplorerContext } from "../../trace/context";
import { type Medium, mediaIn } from "./media";

export function Attachments({ node }: { node: NodeDetail }) {
  const content = useMemo(() => [node.data, node.input, node.output], [node]);
  return <Media value={content} nodeKey={node.key} />;
}

/** The images and audio within a value from the payload of the node `nodeKey`. */
export function Media({ value, nodeKey }: { value: unknown; nodeKey: string }) {
  const media = useMemo(() => mediaIn(value), [value]);
  if (media.length === 0) return null;
  return (
    <div className="attachments">
      {media.map((medium) => (
        <Attachment key={nodeKey + medium.address} medium={medium} nodeKey={nodeKey} />
      ))}
    </div>
  );
}

function Attachment({ medium: { kind, where, address }, nodeKey }: { medium: Medium; nodeKey: string }) {
  const source = useContext(ExplorerContext)?.source;
  const [failed, setFailed] = useState(false);
  useRecovery(failed, () => setFailed(false));
  const [whole, setWhole] = useState(false);
  const name = where === "inline" ? `Inline ${kind}` : address;
  const params = { key: nodeKey, path: address };
  // An exported file has no server, and holds the attachment as a data URL.
  const stored = useLoad(where === "file" ? address : null, async () =>
    source ? (source.url("attachment", params) ?? source.get<string>("attachment", params)) : null,
  );
  const src = where === "inline" ? address : stored.data;

  if (where === "file" && src === undefined && !stored.error) return null;
  if (!src || failed) {
    const reasons = {
      remote: "remote, so not loaded",
      inline: "cannot be shown",
      file: "not imported with the trajectory",
    };
    return (
      <p className="attachment-absent">
        {kind === "image" ? <Image /> : <AudioLines />}
        {/^https?:\/\//i.test(address) ? (
          <a className="truncate" href={address} target="_blank" rel="noreferrer">
            {address}
          </a>
        ) : (
          <span className="truncate">{name}</span>
        )}
        <span className="muted">{reasons[where]}</span>
      </p>
    );
  }
  const fail = () => setFailed(true);
  return (
    <figure className="attachment">
      {kind === "image" ? (
        <button type="button" aria-expanded={whole} onClick={() => setWhole(!whole)}>
          <img src={src} alt={name} onError={fail} />
        </button>
      ) : (
        // biome-ignore lint/a11y/useMediaCaption: a trace brings no captions
        <audio src={src} controls aria-label={name} onError={fail} />
      )}
      <figcaption className="muted truncate">{name}</figcaption>
    </figure>
  );
}
