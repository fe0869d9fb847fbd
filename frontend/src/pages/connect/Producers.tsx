import { RadioTower } from "lucide-react";
import { boot } from "../../api/boot";
import { getJson } from "../../api/http";
import type { Schemas } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { formatAgo, formatCount, formatDateTime } from "../../model/format";
import { Badge } from "../../ui/Badge";
import { Empty, Failed, Loading, Notice } from "../../ui/States";
import { useNow } from "../../ui/useNow";

type Producer = Schemas["Producer"];

function ProducerRows({ producer, now, isCurrent }: { producer: Producer; now: number; isCurrent: boolean }) {
  const { name, address, project, refusals, last_seen } = producer;
  const details = [name && address, boot.team && project].filter(Boolean).join(" · ");
  return (
    <tbody className={refusals.length ? "with-refusals" : undefined}>
      <tr>
        <th scope="row">
          {name || address} <span className="muted">{details}</span>
        </th>
        <td className="mono">{producer.transport}</td>
        <td className="number" data-label="Events taken">
          {formatCount(producer.events)}
        </td>
        <td className="number" data-label="Refused">
          {producer.refusal_count ? <Badge tone="error">{formatCount(producer.refusal_count)}</Badge> : 0}
        </td>
        <td className="number" title={formatDateTime(last_seen)}>
          {producer.connected && isCurrent && <Badge tone="ok">connected</Badge>} {formatAgo(last_seen, now)}
        </td>
      </tr>
      {refusals.map(({ reason, count, last_seen }) => (
        <tr key={reason} className="refusal">
          <td colSpan={3}>{reason}</td>
          <td className="number muted" data-label="Times">
            {formatCount(count)}
          </td>
          <td className="number muted" title={formatDateTime(last_seen)}>
            {formatAgo(last_seen, now)}
          </td>
        </tr>
      ))}
    </tbody>
  );
}

/** Who has sent what, and what was refused. Relay itself reports neither. */
export function Producers() {
  const now = useNow();
  const { data, error, reload } = useLoad(
    "producers",
    (signal) => getJson<Schemas["Producers"]>("/api/ui/producers", {}, { signal }),
    now,
  );
  if (error && !data?.results.length) return <Failed title="Senders cannot be seen" error={error} retry={reload} />;
  if (!data) return <Loading />;
  if (data.results.length === 0) {
    return (
      <Empty title="Waiting for a sender" icon={RadioTower}>
        An agent shows here as soon as it connects, even if it is turned away.
      </Empty>
    );
  }
  return (
    <>
      {error && <Notice tone="warn">{error.message} This table may be out of date.</Notice>}
      <table className="table producers stacks">
        <thead>
          <tr>
            <th>Sender</th>
            <th>Transport</th>
            <th className="number">Events taken</th>
            <th className="number">Refused</th>
            <th className="number">Last seen</th>
          </tr>
        </thead>
        {/* By name, so that rows keep their places while several producers are busy. */}
        {data.results.toSorted(byName).map((producer) => (
          <ProducerRows key={producer.key} producer={producer} now={now} isCurrent={!error} />
        ))}
      </table>
    </>
  );
}

const label = ({ name, address, transport, key }: Producer) => `${name || address} ${transport} ${key}`;
const byName = (a: Producer, b: Producer) => +b.connected - +a.connected || label(a).localeCompare(label(b));
