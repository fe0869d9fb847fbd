import "./Workspace.css";
import { PanelRight } from "lucide-react";
import { useRef, useState } from "react";
import { useParam } from "../app/router";
import { remembered, Store, useStore } from "../app/store";
import { useCommands } from "../commands/registry";
import { ConversationView } from "../conversation/ConversationView";
import { Inspector } from "../inspector/Inspector";
import { MarksView } from "../marks/MarksView";
import { MetricsView } from "../metrics/MetricsView";
import { ALL_OPEN } from "../model/rows";
import { Timeline } from "../timeline/Timeline";
import { Button, classes } from "../ui/Button";
import { Splitter } from "../ui/Splitter";
import { Boundary } from "../ui/States";
import { Tabs } from "../ui/Tabs";
import { useWidth } from "../ui/useWidth";
import { useExplorer } from "./context";
import { ActiveFilters, FilterMenu } from "./Filters";
import { Notices } from "./Notices";
import { SearchBox } from "./SearchBox";
import { useNodeCommands } from "./useNodeCommands";

const TABS = [
  { id: "timeline", title: "Timeline", View: null },
  { id: "conversation", title: "Conversation", View: ConversationView },
  { id: "marks", title: "Marks", View: MarksView },
  { id: "metrics", title: "Metrics", View: MetricsView },
] as const;

const NARROWEST_PANE_PX = 300;
const inspectorWidth = remembered("inspector-width", Math.round(Math.min(480, innerWidth * 0.33)));

/** The tabs, and the inspector beside them. */
export function Workspace() {
  const { selectedKey } = useExplorer();
  const [tabParam, setTabParam] = useParam("tab");
  const tab = TABS.find(({ id }) => id === tabParam) ?? TABS[0];
  const showTab = (id: string) => setTabParam(id === TABS[0].id ? null : id, { push: true });
  const [folds] = useState(() => new Store(ALL_OPEN));
  const [inspecting, setInspecting] = useState(true);
  const panes = useRef<HTMLDivElement>(null);
  const widestPx = Math.max(NARROWEST_PANE_PX, (useWidth(panes) || innerWidth) - NARROWEST_PANE_PX);
  const inspectorPx = Math.max(NARROWEST_PANE_PX, Math.min(useStore(inspectorWidth), widestPx));
  const toggleInspector = () => setInspecting(!inspecting);

  useNodeCommands();
  useCommands([
    ...TABS.map(({ id, title }, at) => ({ group: "View", title, keys: [`${at + 1}`], run: () => showTab(id) })),
    { group: "View", title: "Show or hide the inspector", keys: ["i"], run: toggleInspector },
  ]);

  return (
    <>
      <div className="workspace-bar">
        <Tabs name="Views" tabs={TABS} current={tab.id} onChange={showTab} />
        <span className="spacer" />
        <SearchBox />
        <FilterMenu />
        <Button
          variant="quiet"
          className="wide-only"
          icon={PanelRight}
          label={inspecting ? "Hide the side pane" : "Show the side pane"}
          onClick={toggleInspector}
        />
      </div>
      <Notices />
      <ActiveFilters />
      <div ref={panes} className={classes("panes", selectedKey !== null && "has-selection")}>
        <div className="view" role="tabpanel" aria-label={tab.title}>
          <Boundary key={tab.id}>{tab.View ? <tab.View /> : <Timeline folds={folds} />}</Boundary>
        </div>
        {inspecting && (
          <>
            <Splitter
              name="Width of the side pane"
              side="right"
              px={inspectorPx}
              least={NARROWEST_PANE_PX}
              most={widestPx}
              onChange={inspectorWidth.set}
            />
            <Inspector widthPx={inspectorPx} />
          </>
        )}
      </div>
    </>
  );
}
