import "./overlays.css";
import { messageOf } from "../api/http";
import { Store, useStore } from "./store";

const shown = new Store<{ message: string; tone: "plain" | "error" } | null>(null);
let timer: number | undefined;

/** Say something in passing. */
export function toast(message: string, tone: "plain" | "error" = "plain"): void {
  shown.set({ message, tone });
  clearTimeout(timer);
  timer = window.setTimeout(shown.set, tone === "error" ? 8000 : 2500, null);
}

export const toastFailure = (error: unknown): void => toast(messageOf(error), "error");

export function Toasts() {
  const current = useStore(shown);
  return <div role="status">{current && <div className={`toast ${current.tone}`}>{current.message}</div>}</div>;
}
