/** JSON that stays as it was sent: numbers keep their spelling, and objects the order of their keys. */

const { rawJSON } = JSON as { rawJSON?: (text: string) => unknown };

/** A number that JavaScript would write otherwise, such as `1.0` or one with more digits than a double holds. */
export class WrittenNumber {
  readonly #text: string;

  constructor(text: string) {
    this.#text = text;
  }

  toString(): string {
    return this.#text;
  }

  toJSON(): unknown {
    return rawJSON?.(this.#text) ?? this.#text;
  }
}

const ODD_NUMBER = /(?:^|[:,[\s])(?:-?\d+[.eE][\d.eE+-]*|-?\d{16,}|-0)\s*(?:[,}\]]|$)/;
/** An object puts keys of digits first, in rising order. They are parsed behind a NUL, which keeps them in place. */
const KEY_OF_DIGITS = /([{,]\s*")((?:\\u0000)*\d+"\s*:)/g;
const isDisguised = (key: string) => key.startsWith("\0") && /^\d+$/.test(key.replaceAll("\0", ""));

function inWrittenOrder(holder: object): object {
  if (!Object.keys(holder).some(isDisguised)) return holder;
  const entries = Object.entries(holder).map(([key, value]) => [isDisguised(key) ? key.slice(1) : key, value]);
  return new Proxy(Object.fromEntries(entries), { ownKeys: () => entries.map(([key]) => key) });
}

function keepExact(_key: string, value: unknown, context?: { source?: string }): unknown {
  if (typeof value === "number" && context?.source && context.source !== String(value)) {
    return new WrittenNumber(context.source);
  }
  return isHolder(value) && !Array.isArray(value) ? inWrittenOrder(value) : value;
}

export function parseExact(text: string): unknown {
  const disguised = text.replace(KEY_OF_DIGITS, "$1\\u0000$2");
  // A reviver makes parsing several times slower, and not every payload needs it.
  return disguised.length > text.length || ODD_NUMBER.test(text) ? JSON.parse(disguised, keepExact) : JSON.parse(text);
}

/** A list or an object. */
export const isHolder = (value: unknown): value is object =>
  typeof value === "object" && value !== null && !(value instanceof WrittenNumber);

/** A string as itself, and anything else as indented JSON. */
export function asText(value: unknown): string {
  if (typeof value === "string" || value instanceof WrittenNumber) return String(value);
  return JSON.stringify(value, null, 2) ?? "null";
}

/** Null, or a list or object with nothing in it. */
export function isEmpty(value: unknown): boolean {
  return value == null || (isHolder(value) && Object.keys(value).length === 0);
}
