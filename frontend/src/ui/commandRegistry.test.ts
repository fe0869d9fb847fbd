import { expect, test } from "vitest";
import { commandFor } from "./commandRegistry";

const press = (key: string, code: string, held: object = {}) => ({
  key,
  code,
  ctrlKey: false,
  metaKey: false,
  altKey: false,
  shiftKey: false,
  ...held,
});

const bound = (...bindings: string[]) => bindings.map((title) => ({ title, group: "", keys: [title], run() {} }));
const matches = (binding: string, pressed: ReturnType<typeof press>) => !!commandFor(bound(binding), pressed);

test.each([
  ["AZERTY", press("z", "KeyW"), "KeyW"],
  ["Dvorak", press("e", "KeyD"), "e"],
  ["Dvorak", press("d", "KeyH"), "KeyD"],
  ["Russian", press("у", "KeyE"), "e"],
  ["Russian", press("У", "KeyE", { shiftKey: true }), "E"],
  ["Russian", press("х", "BracketLeft"), "["],
  ["Russian", press("л", "KeyK", { ctrlKey: true }), "Mod+k"],
])("letters work on %s", (_layout, pressed, title) => {
  expect(commandFor(bound("KeyW", "KeyD", "e", "E", "h", "[", "Mod+k"), pressed)?.title).toBe(title);
});

test("a character matches however it is typed, but not with the browser's own modifiers", () => {
  expect(matches("?", press("?", "Slash", { shiftKey: true }))).toBe(true);
  expect(matches("[", press("[", "Digit8", { ctrlKey: true, altKey: true }))).toBe(true);
  expect(matches("e", press("E", "KeyE", { shiftKey: true }))).toBe(false);
  expect(matches("f", press("f", "KeyF", { ctrlKey: true }))).toBe(false);
  expect(matches("ArrowLeft", press("ArrowLeft", "ArrowLeft", { altKey: true }))).toBe(false);
});

test("Mod is Ctrl or Command, and Shift counts for named keys", () => {
  expect(matches("Mod+k", press("k", "KeyK", { metaKey: true }))).toBe(true);
  expect(matches("Mod+k", press("k", "KeyK"))).toBe(false);
  expect(matches("ArrowDown", press("ArrowDown", "ArrowDown", { shiftKey: true }))).toBe(false);
  expect(matches("Shift+ArrowDown", press("ArrowDown", "ArrowDown", { shiftKey: true }))).toBe(true);
});
