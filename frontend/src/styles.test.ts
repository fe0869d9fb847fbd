/// <reference types="vite/client" />
import { expect, test } from "vitest";

const sheets = import.meta.glob<string>("./**/*.css", { query: "?raw", import: "default", eager: true });

// All sheets become one, so a class that two of them define gets the rules of both.
test("no two style sheets define the same class", () => {
  const owners = new Map<string, Set<string>>();
  for (const [path, text] of Object.entries(sheets)) {
    for (const [, name] of text.matchAll(/^(\.[\w-]+)(?: \{|,)/gm))
      owners.set(name, new Set(owners.get(name)).add(path));
  }
  expect(owners.size).toBeGreaterThan(100);
  expect([...owners].filter(([, paths]) => paths.size > 1)).toEqual([]);
});
