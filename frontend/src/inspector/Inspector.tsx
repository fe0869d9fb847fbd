import "./Inspector.css";
import { FileQuestion } from "lucide-react";
import { type CSSProperties, useEffect } from "react";
import { HttpError } from "../api/http";
import type { NodeDetail } from "../api/types";
import { standalone } from "../app/boot";
import { navigate, urlWith } from "../app/router";
import { useEndpoint, useExplorer } from "../explorer/context";
import { NONE } from "../model/tree";
import { Button } from "../ui/Button";
import { Boundary, Empty, Failed, Loading } from "../ui/States";
import { Content } from "./Content";
import { NodeHead } from "./NodeHead";
import { Summary } from "./Summary";

/** The selected node in full, or the whole trace in brief while none is selected. */
export function Inspector({ widthPx }: { widthPx: number }) {
  const { selectedKey } = useExplorer();
  return (
    <section
      className="inspector"
      aria-label="Inspector"
      tabIndex={0}
      data-scrolls
      style={{ "--width": `${widthPx}px` } as CSSProperties}
    >
      <Boundary key={selectedKey}>{selectedKey === null ? <Summary /> : <Selection nodeKey={selectedKey} />}</Boundary>
    </section>
  );
}

function Selection({ nodeKey }: { nodeKey: string }) {
  const { tree, selected, select, overview, complete, epoch } = useExplorer();
  const revision = `${epoch} ${tree.changed[selected]}`;
  const { data, error, reload } = useEndpoint<NodeDetail>("node", { key: nodeKey }, { exact: true, revision });

  const moved = data && selected === NONE && !overview.traces.some(({ id }) => id === data.trace) ? data.trace : null;
  useEffect(() => {
    if (moved && !standalone) navigate(`/t/${moved}${new URL(urlWith()).search}`, { replace: true });
  }, [moved]);

  if (selected === NONE && complete && error instanceof HttpError && [400, 404].includes(error.status)) {
    return (
      <Empty icon={FileQuestion} title="This trace has no such node">
        <p>The link may be damaged, or the node may not have arrived yet.</p>
        <Button className="inspector-back" onClick={() => select(null)}>
          Show the summary
        </Button>
      </Empty>
    );
  }
  return (
    <>
      {selected !== NONE && <NodeHead node={selected} />}
      {data ? (
        <Content node={data} revision={revision} />
      ) : error ? (
        <Failed error={error} retry={reload} />
      ) : (
        <div className="inspector-wait">
          <Loading />
        </div>
      )}
    </>
  );
}
