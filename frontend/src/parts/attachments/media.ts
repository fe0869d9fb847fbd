/** Finds the images and audio in a payload, as ATIF, OpenAI, Anthropic and Gemini write them. */

export interface Medium {
  kind: "image" | "audio";
  /** `inline` is a data URL; `file` is a path that may have been imported alongside; `remote` is never fetched. */
  where: "inline" | "file" | "remote";
  address: string;
}

type Holder = Record<string, unknown>;

/** No SVG: opened in a tab of its own, it could run a script. */
const INLINE = /^data:(image\/(?:png|jpe?g|gif|webp|avif|bmp)|audio\/[\w.+-]+)(?:;[\w=.-]+)*;base64,/i;
const MOST = 50;

const textAt = (holder: unknown, name: string): string | undefined => {
  const value = (holder as Holder | null | undefined)?.[name];
  return typeof value === "string" ? value : undefined;
};

function inline(address: string): Medium | null {
  const type = INLINE.exec(address.slice(0, 200))?.[1];
  return type ? { kind: /^image/i.test(type) ? "image" : "audio", where: "inline", address } : null;
}

function mediumOf(holder: Holder): Medium | null {
  const data = textAt(holder, "data");
  const type = ["media_type", "mime_type", "mimeType"].map((name) => textAt(holder, name)).find(Boolean);
  if (data && type) return inline(`data:${type};base64,${data}`);
  const sound = holder.input_audio;
  if (textAt(sound, "data")) return inline(`data:audio/${textAt(sound, "format")};base64,${textAt(sound, "data")}`);
  const kind =
    holder.type === "audio" ? "audio" : /^(input_)?image(_url)?$/.test(textAt(holder, "type") ?? "") && "image";
  const { source, image_url: image } = holder;
  const address =
    textAt(source, "path") ?? textAt(source, "url") ?? textAt(image, "url") ?? textAt(holder, "image_url");
  if (!kind || !address) return null;
  if (/^data:/i.test(address)) return inline(address);
  return { kind, where: /^(?!file:)[a-z][a-z0-9+.-]+:/i.test(address) ? "remote" : "file", address };
}

export function mediaIn(value: unknown): Medium[] {
  const found = new Map<string, Medium>();
  const pending = [value];
  while (pending.length > 0 && found.size < MOST) {
    const item = pending.pop();
    const isHolder = typeof item === "object" && item !== null;
    const medium = isHolder ? mediumOf(item as Holder) : typeof item === "string" ? inline(item) : null;
    if (medium) found.set(medium.address, medium);
    else if (isHolder) for (const member of Object.values(item).reverse()) pending.push(member);
  }
  return [...found.values()];
}
