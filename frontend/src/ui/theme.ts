import { remembered, Store, useStore } from "./store";

export type Theme = "light" | "dark";

const system = globalThis.matchMedia?.("(prefers-color-scheme: dark)");
const systemTheme = (): Theme => (system?.matches ? "dark" : "light");
const choice = remembered<Theme | "system">("theme", "system");
const theme = new Store<Theme>("light");
const colors = new Map<string, string>();

function apply(): void {
  const chosen = choice.get();
  const shown = chosen === "system" ? systemTheme() : chosen;
  globalThis.document?.documentElement.setAttribute("data-theme", shown);
  colors.clear();
  theme.set(shown);
}

choice.subscribe(apply);
system?.addEventListener("change", apply);
apply();

/** Switch to the other theme. Arriving at the system's own goes back to following it. */
export function toggleTheme(): void {
  const other = theme.get() === "dark" ? "light" : "dark";
  choice.set(other === systemTheme() ? "system" : other);
}

/** The theme on show. A canvas redraws when it changes. */
export const useTheme = (): Theme => useStore(theme);

/** The present value of a colour token such as `--accent`, for a canvas. */
export function colorOf(token: string): string {
  let color = colors.get(token);
  if (color === undefined) {
    const probe = document.body.appendChild(document.createElement("span"));
    probe.style.color = `var(${token})`;
    color = getComputedStyle(probe).color;
    probe.remove();
    colors.set(token, color);
  }
  return color;
}
