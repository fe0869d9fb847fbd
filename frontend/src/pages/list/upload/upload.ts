/** Sends files to the server. There is one upload at a time, and it outlives the page that began it. */

import { csrfToken } from "../../../api/boot";
import { withQuery } from "../../../api/http";
import type { ImportReport } from "../../../api/types";
import { formatCount, plural } from "../../../model/format";
import { isWorthNaming, refusalOf, targetProject } from "../../../parts/editing/targetProject";
import { navigate, urlWith } from "../../../ui/router";
import { Store } from "../../../ui/store";
import { toast } from "../../../ui/Toast";

export interface Upload {
  file: File;
  /** Within the folder that was dropped. */
  path: string;
}

export type UploadState =
  | { phase: "sending"; count: number; share: number; cancel(): void }
  | { phase: "done"; report: ImportReport /** Where its traces are, unless the page went there. */; link?: string }
  | { phase: "failed"; message: string; mayBePartial?: boolean };

export const uploadState = new Store<UploadState | null>(null);

export function describe(report: ImportReport): string {
  const where = isWorthNaming(report.project) ? ` to the project ${report.project}` : "";
  const clauses = [
    `${plural(report.added, "record")} added${where}`,
    `${formatCount(report.duplicates)} already there`,
  ];
  if (report.masked) clauses.push(`${plural(report.masked, "credential")} masked`);
  if (report.skipped) clauses.push(`${plural(report.skipped, "other file")} passed over`);
  return clauses.join(", ");
}

/** Whether leaving the page would lose something: a dialog, or text that is being typed. */
const isInUse = (): boolean =>
  document.querySelector("dialog[open]") !== null ||
  [...document.querySelectorAll<HTMLInputElement>("textarea, input:focus:read-write")].some(({ value }) => value);

/** `from` is the address at which the upload began. */
function finish(answer: ImportReport | { detail?: string } | null, status: number, from: string): void {
  if (!answer || !("traces" in answer)) {
    const message = answer?.detail ?? `The server answered ${status}.`;
    uploadState.set({ phase: "failed", message, mayBePartial: status >= 500 });
    return;
  }
  const [first, second] = answer.traces;
  const link = second ? withQuery("/", { project: isWorthNaming(answer.project) ? answer.project : null }) : first?.url;
  if (link && (urlWith() !== from || isInUse())) {
    uploadState.set({ phase: "done", report: answer, link });
    return;
  }
  if (link) navigate(link);
  const needsReading = !first || second || answer.problem_count > 0 || answer.skipped > 0;
  uploadState.set(needsReading ? { phase: "done", report: answer } : null);
  if (!needsReading) toast(describe(answer));
}

export function upload(uploads: readonly Upload[]): void {
  const refusal = refusalOf(targetProject());
  if (uploadState.get()?.phase === "sending") toast("An import is still going on.", "error");
  else if (refusal) uploadState.set({ phase: "failed", message: refusal });
  else if (uploads.length === 0) toast("There are no files in that folder.", "error");
  else post(uploads);
}

function post(uploads: readonly Upload[]): void {
  const form = new FormData();
  for (const { file, path } of uploads) form.append("file", file, path);
  // Only XMLHttpRequest tells how much of a body has been sent.
  const request = new XMLHttpRequest();
  const show = (share: number) =>
    uploadState.set({ phase: "sending", count: uploads.length, share, cancel: () => request.abort() });
  request.open("POST", withQuery("/api/v1/imports", { project: targetProject() }));
  request.setRequestHeader("X-CSRFToken", csrfToken());
  request.responseType = "json";
  let isSent = false;
  request.upload.onload = () => {
    isSent = true;
  };
  request.upload.onprogress = ({ loaded, total }) => show(total ? loaded / total : 0);
  const from = urlWith();
  request.onload = () => finish(request.response, request.status, from);
  request.onabort = () => uploadState.set(null);
  request.onerror = () =>
    uploadState.set({
      phase: "failed",
      message: isSent
        ? "The connection broke while the server was reading the files."
        : "The upload broke off. The server may be down, the upload past its limit, or a file still being written.",
      mayBePartial: isSent,
    });
  show(0);
  request.send(form);
}

export const chosenFiles = (files: FileList | null): Upload[] =>
  [...(files ?? [])].map((file) => ({ file, path: file.webkitRelativePath || file.name }));

async function filesIn(entry: FileSystemEntry): Promise<Upload[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [{ file, path: entry.fullPath.slice(1) }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Upload[][] = [];
  // A folder is listed a hundred entries at a time.
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (entries.length === 0) return found.flat();
    found.push(...(await Promise.all(entries.filter(({ name }) => name !== ".git").map(filesIn))));
  }
}

/** Call it within the drop event, after which the browser empties the transfer. */
export async function droppedFiles(transfer: DataTransfer): Promise<Upload[]> {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some((entry) => entry.isDirectory)) return chosenFiles(transfer.files);
  return (await Promise.all(entries.map(filesIn))).flat();
}
