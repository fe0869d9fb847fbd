import type { ComponentType } from "react";
import { Commands } from "../commands/Commands";
import { useCommands } from "../commands/registry";
import { ComparePage } from "../compare/ComparePage";
import { ConnectPage } from "../connect/ConnectPage";
import { ExplorerPage } from "../explorer/ExplorerPage";
import { DropAnywhere } from "../list/DropAnywhere";
import { ListPage } from "../list/ListPage";
import { Boundary } from "../ui/States";
import { Toasts } from "../ui/Toast";
import { toggleTheme } from "../ui/theme";
import { boot, standalone } from "./boot";
import { Frame } from "./Frame";
import { navigate, usePath } from "./router";

const PAGES = new Map<string, ComponentType>([
  ["/", ListPage],
  ["/connect", ConnectPage],
  ["/compare", ComparePage],
]);

export function App() {
  const path = usePath();
  const Page = standalone ? undefined : PAGES.get(path);
  useCommands([
    { group: "General", title: "Switch between light and dark", run: toggleTheme },
    { group: "General", title: "Go to the list of traces", disabled: standalone, run: () => navigate("/") },
    { group: "General", title: "Connect a producer", disabled: standalone, run: () => navigate("/connect") },
  ]);
  return (
    <>
      {Page ? (
        <Frame key={path}>
          <Page />
        </Frame>
      ) : (
        <Boundary>
          <ExplorerPage />
        </Boundary>
      )}
      {boot.can_write && !standalone && <DropAnywhere />}
      <Commands />
      <Toasts />
    </>
  );
}
