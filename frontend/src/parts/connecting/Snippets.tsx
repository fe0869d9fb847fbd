import "./Snippets.css";
import { useState } from "react";
import { getJson } from "../../api/http";
import type { Schemas } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { CodeBlock } from "../../ui/CodeBlock";
import { Failed, Loading } from "../../ui/States";
import { Tabs } from "../../ui/Tabs";

/** The ways to connect an agent, a tab for each, with this server's address in them. `only` picks among them. */
export function Snippets({ only }: { only?: readonly string[] }) {
  const [chosen, choose] = useState<string>();
  const { data, error, reload } = useLoad("snippets", (signal) =>
    getJson<Schemas["Snippets"]>("/api/ui/snippets", {}, { signal }),
  );
  if (!data) return error ? <Failed error={error} retry={reload} /> : <Loading />;
  const offered = data.results.filter(({ id }) => only?.includes(id) ?? true);
  const snippet = offered.find(({ id }) => id === chosen) ?? offered[0];
  return (
    <div className="snippets">
      <Tabs name="Ways to connect" tabs={offered} current={snippet.id} onChange={choose} />
      <div className="snippet-steps" role="tabpanel" aria-label={snippet.title}>
        {snippet.steps.map(({ text, language, code }, index) => (
          <div key={code}>
            <p className="muted">
              {snippet.steps.length > 1 && `${index + 1}. `}
              {text}
            </p>
            <CodeBlock code={code} language={language} />
          </div>
        ))}
      </div>
    </div>
  );
}
