import { expect, test } from "vitest";
import { matches } from "./commandRegistry";

const press = (key: string, code: string, held: object = {}) => ({
  key,
  code,
  ctrlKey: false,
  metaKey: false,
  altKey: false,
  shiftKey: false,
  ...held,
});

test("a place on the keyboard is the same key on every layout", () => {
  expect(matches("KeyW", press("z", "KeyW"))).toBe(true);
  expect(matches("KeyW", press("w", "KeyZ"))).toBe(false);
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
