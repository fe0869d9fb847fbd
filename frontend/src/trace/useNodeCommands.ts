/** What can be done with the selection, on every tab. */

import { NO_FILTERS } from "../model/filters";
import { NONE, type NodeIndex, type Tree } from "../model/tree";
import { errorOrder, isError, step } from "../model/walk";
import { copyText } from "../ui/clipboard";
import { useCommands } from "../ui/commandRegistry";
import { getParam, setParams, urlWith } from "../ui/router";
import { toast } from "../ui/Toast";
import { useExplorer } from "./context";
import { copyMarkdown } from "./exports";

/** The order in which the tab on show lists nodes. */
export const stepOrder = (tree: Tree): Int32Array => (getParam("tab") === "marks" ? tree.byTime : tree.order);

/** A function that selects the next or previous wanted node among those that pass the filters, if there is one. */
export function useStep(): (direction: 1 | -1, wanted: (node: NodeIndex) => unknown, order?: Int32Array) => boolean {
  const { tree, selected, select, passes } = useExplorer();
  return (direction, wanted, order = stepOrder(tree)) => {
    const node = step(order, selected, direction, (other) => wanted(other) && (!passes || passes[other]));
    if (node !== NONE) select(tree.keys[node], { jump: true });
    return node !== NONE;
  };
}

/** Functions that jump to the next or previous error or mark. Quiet names are passed over unless a filter asks for them. */
export function useJumps(): Record<"error" | "mark", (direction: 1 | -1) => void> {
  const { tree, selected, overview, filters, passes } = useExplorer();
  const stepTo = useStep();
  const isMark = (node: NodeIndex) => tree.kind(node) === "mark";
  const isQuiet = (node: NodeIndex) =>
    overview.quiet_names.includes(tree.name(node)) && !filters.name.includes(tree.name(node));
  const sayNone = (what: string) => toast(passes ? `No ${what} passes the filters.` : `There is no ${what} here.`);
  return {
    error: (direction) =>
      stepTo(direction, (node) => isError(tree, node), errorOrder(tree, selected)) || sayNone("error"),
    mark: (direction) =>
      stepTo(direction, (node) => isMark(node) && !isQuiet(node)) || stepTo(direction, isMark) || sayNone("mark"),
  };
}

export function useNodeActions() {
  const { source, tree, selected, selectedKey, select, filters, setFilters } = useExplorer();
  return {
    copyLink: async () => (await copyText(urlWith())) && toast("Link copied."),
    copyMarkdown: () => copyMarkdown(source, selectedKey),
    focus: () => setFilters({ focus: filters.focus === selectedKey ? null : selectedKey }),
    hideName() {
      setFilters({ hide: [...new Set([...filters.hide, tree.name(selected)])] });
      select(null, { replace: true });
    },
  };
}

export function useNodeCommands(): void {
  const { source, selected, selectedKey, second, passes, setFilters } = useExplorer();
  const jump = useJumps();
  const actions = useNodeActions();
  const disabled = selected === NONE;
  const backOut = () => setParams(second !== NONE ? { to: null } : selectedKey ? { node: null } : { q: null });
  const [find, node] = [{ group: "Find" }, { group: "Selection", disabled }];
  useCommands([
    { ...find, title: "Next error", keys: ["e"], run: () => jump.error(1) },
    { ...find, title: "Previous error", keys: ["E"], run: () => jump.error(-1) },
    { ...find, title: "Next mark", keys: ["m"], run: () => jump.mark(1) },
    { ...find, title: "Previous mark", keys: ["M"], run: () => jump.mark(-1) },
    { ...find, title: "Clear the filters", keys: ["x"], disabled: !passes, run: () => setFilters(NO_FILTERS) },
    { ...node, title: "Copy a link to this view", keys: ["c"], disabled: false, run: actions.copyLink },
    { ...node, title: "Focus on this subtree, or leave it", keys: ["o"], run: actions.focus },
    { ...node, title: "Hide everything with this name", keys: ["h"], run: actions.hideName },
    {
      ...node,
      title: "Copy this subtree as Markdown",
      disabled: disabled || !source.subject,
      run: actions.copyMarkdown,
    },
    { ...node, title: "Deselect, then clear the search", keys: ["Escape"], disabled: false, run: backOut },
  ]);
}
