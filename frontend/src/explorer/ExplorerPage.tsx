import { useEffect, useMemo } from "react";
import { serverSource } from "../api/source";
import { Frame } from "../app/Frame";
import { getParam, useParam, usePath } from "../app/router";
import { useStore } from "../app/store";
import { ConversationView } from "../conversation/ConversationView";
import { MarksView } from "../marks/MarksView";
import { MetricsView } from "../metrics/MetricsView";
import { Failed, Loading } from "../ui/States";
import { ExplorerContext } from "./context";
import { Feed } from "./feed";
import { useExplorerState } from "./useExplorerState";

export function ExplorerPage() {
  const path = usePath();
  const source = useMemo(() => serverSource({ trace: path.split("/")[2] }), [path]);
  const feed = useMemo(() => new Feed(source), [source]);
  useEffect(() => feed.run(getParam("node")), [feed]);
  const state = useStore(feed);
  const explorer = useExplorerState(source, state);
  const [tab] = useParam("tab");
  const View = tab === "marks" ? MarksView : tab === "metrics" ? MetricsView : ConversationView;
  return (
    <Frame>
      <ExplorerContext value={explorer}>
        {explorer ? <View /> : state.error ? <Failed error={state.error} /> : <Loading />}
      </ExplorerContext>
    </Frame>
  );
}
