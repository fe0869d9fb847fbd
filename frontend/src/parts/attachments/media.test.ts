import { expect, test } from "vitest";
import { mediaIn } from "./media";

test("each provider's spelling is found, in order", () => {
  const found = mediaIn([
    { type: "image", source: { media_type: "image/png", path: "images/a.png" } },
    { type: "image", source: { type: "base64", media_type: "image/jpeg", data: "AA==" } },
    { content: [{ type: "image_url", image_url: { url: "https://example.com/b.png" } }] },
    { type: "input_audio", input_audio: { format: "wav", data: "BB==" } },
    { inlineData: { mimeType: "image/gif", data: "CC==" } },
  ]);
  expect(found.map(({ kind, where, address }) => `${kind} ${where} ${address}`)).toEqual([
    "image file images/a.png",
    "image inline data:image/jpeg;base64,AA==",
    "image remote https://example.com/b.png",
    "audio inline data:audio/wav;base64,BB==",
    "image inline data:image/gif;base64,CC==",
  ]);
});

test("what a browser could run is no medium", () => {
  expect(mediaIn(["data:image/svg+xml;base64,AA==", { media_type: "text/html", data: "AA==" }])).toEqual([]);
});
