import "./code.css";
import type { RootContent } from "hast";
import bash from "highlight.js/lib/languages/bash";
import diff from "highlight.js/lib/languages/diff";
import ini from "highlight.js/lib/languages/ini";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import python from "highlight.js/lib/languages/python";
import sql from "highlight.js/lib/languages/sql";
import yaml from "highlight.js/lib/languages/yaml";
import { createLowlight } from "lowlight";
import { type ReactNode, useMemo } from "react";
import { holds } from "../model/text";
import { CopyButton } from "./Button";
import { LongText } from "./LongText";

const lowlight = createLowlight({ bash, diff, ini, javascript, json, python, sql, yaml });
lowlight.registerAlias({ bash: ["shell", "console"], javascript: ["ts", "tsx", "typescript"] });

/** Grammars are regular expressions, and the text is untrusted: longer code is shown plain. */
const MOST_HIGHLIGHTED = 20_000;

function draw(node: RootContent, key: number): ReactNode {
  if (node.type !== "element") return node.type === "text" ? node.value : null;
  return (
    <span key={key} className={[node.properties.className].flat().join(" ")}>
      {node.children.map(draw)}
    </span>
  );
}

/** Code with a copy button. The search's matches take the place of syntax colours. */
export function CodeBlock({ code, language, query = "" }: { code: string; language?: string; query?: string }) {
  const colored = useMemo(() => {
    if (!language || !lowlight.registered(language) || code.length > MOST_HIGHLIGHTED || holds(code, query)) return;
    return lowlight.highlight(language, code).children.map(draw);
  }, [code, language, query]);
  return (
    <div className="code-block">
      <CopyButton text={code} />
      {colored ? <pre>{colored}</pre> : <LongText text={code} query={query} />}
    </div>
  );
}
