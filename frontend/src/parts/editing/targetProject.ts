/** Which project takes an import or the sample run: the one that the page shows, and else the one last chosen. */
import { useEffect } from "react";
import { boot, writableProjects } from "../../api/boot";
import { remembered, Store, useStore } from "../../ui/store";

export const chosenProject = remembered("import-project", "");
export const shownProject = new Store<string | undefined>(undefined);

/** For a page that shows one project's traces. */
export function useShowing(project: string | undefined): void {
  useEffect(() => {
    shownProject.set(project);
    return () => shownProject.set(undefined);
  }, [project]);
}

export const targetProject = (): string | undefined =>
  shownProject.get() ??
  [chosenProject.get(), "default"].find((name) => writableProjects.includes(name)) ??
  writableProjects[0];

export function useTargetProject(): string | undefined {
  useStore(shownProject);
  useStore(chosenProject);
  return targetProject();
}

/** Why nothing may go into a project, if so. The server judges one that was made after the page was loaded. */
export const refusalOf = (project: string | undefined): string | undefined =>
  boot.projects.some(({ name, can_write }) => name === project && !can_write)
    ? `You may read the project ${project}, and not import into it.`
    : undefined;

/** Somebody who has only the default project need not know that there are projects. */
export const isWorthNaming = (project: string | undefined): boolean =>
  Boolean(project) && (boot.projects.length > 1 || project !== "default");
