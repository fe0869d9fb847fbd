/** JSON whose integers stay exact: one that a double would round is a `bigint`. */
import type { Json } from "./types";

const LONG_NUMBER = /[:,[\s]-?\d{16}|^-?\d{16}/;
const INTEGER = /^-?\d+$/;

function keepExact(_key: string, value: unknown, context?: { source?: string }): unknown {
  if (typeof value !== "number" || Number.isSafeInteger(value)) return value;
  return context?.source && INTEGER.test(context.source) ? BigInt(context.source) : value;
}

export function parseExact(text: string): Json {
  // A reviver makes parsing several times slower, and few payloads need it.
  return LONG_NUMBER.test(text) ? JSON.parse(text, keepExact) : JSON.parse(text);
}

const { rawJSON } = JSON as { rawJSON?: (text: string) => unknown };

export function stringifyExact(value: unknown, indent = 0): string {
  const write = (_key: string, item: unknown) =>
    typeof item === "bigint" ? (rawJSON?.(String(item)) ?? String(item)) : item;
  return JSON.stringify(value, write, indent) ?? "null";
}

/** A string as itself, and anything else as indented JSON. */
export function asText(value: unknown): string {
  return typeof value === "string" ? value : stringifyExact(value, 2);
}

/** Null, or a list or object with nothing in it. */
export function isEmpty(value: unknown): boolean {
  return value == null || (typeof value === "object" && Object.keys(value).length === 0);
}
