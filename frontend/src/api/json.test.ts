import { expect, test } from "vitest";
import { parseExact } from "./json";

test.each([
  '{"rank":"by score","404":9,"200":{"2":0,"1":0},"__proto__":1}',
  '{"\\u00007":"a key that looks disguised","7":"{\\"2\\":1,\\"1\\":2}"}',
])("keys keep their order in %s", (text) => {
  expect(JSON.stringify(parseExact(text))).toBe(text);
});
