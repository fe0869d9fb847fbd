import type { ReactNode } from "react";
import type { Schemas, Trace } from "../../api/types";
import { formatReward, plural, UNKNOWN } from "../../model/format";
import { Badge, StatusBadge } from "../../ui/Badge";

type Trials = Schemas["TrialDifferences"];
type Line = [name: string, a: ReactNode, b: ReactNode];

const MOST_TESTS = 100;

function Judged({ test, reported }: { test: Schemas["JudgedTest"] | null; reported: boolean }) {
  if (!test) return <span className="muted">{reported ? "not run" : "no report of its tests"}</span>;
  const tone = test.status === "failed" ? "error" : test.status === "passed" ? "ok" : "plain";
  return (
    <>
      <Badge tone={tone}>{test.status}</Badge> <span title={test.message ?? undefined}>{test.message}</span>
    </>
  );
}

function outcomeLines(a: Trace, b: Trace): Line[] {
  const verdict = (trace: Trace) => <StatusBadge status={trace.outcome ?? trace.status} />;
  const lines: Line[] = a.outcome === b.outcome ? [] : [["outcome", verdict(a), verdict(b)]];
  const [inA, inB] = [a, b].map((trace) => new Map(Object.entries(trace.rewards)));
  for (const name of new Set([...inA.keys(), ...inB.keys()])) {
    if (inA.get(name) !== inB.get(name)) lines.push([name, formatReward(inA.get(name)), formatReward(inB.get(name))]);
  }
  if (a.exception !== b.exception) lines.push(["exception", a.exception ?? UNKNOWN, b.exception ?? UNKNOWN]);
  return lines;
}

/** What differs between two trials in outcome, tests and configuration. What is the same is said in one line. */
export function TrialDifferences({ a, b, trials }: { a: Trace; b: Trace; trials: Trials }) {
  const tests = trials.tests.slice(0, MOST_TESTS).map(({ name, a, b }): Line => {
    return [
      name,
      <Judged key="a" test={a} reported={trials.has_tests[0]} />,
      <Judged key="b" test={b} reported={trials.has_tests[1]} />,
    ];
  });
  if (trials.tests.length > MOST_TESTS)
    tests.push([`and ${plural(trials.tests.length - MOST_TESTS, "more test")}`, "", ""]);
  const unset = <span className="muted">not set</span>;
  const groups = Object.entries<Line[]>({
    Outcome: outcomeLines(a, b),
    ...(trials.has_tests.includes(true) && { Tests: tests }),
    Configuration: trials.config.map(({ path, change, a, b }) => [
      path,
      change === "added" || a === "null" ? unset : a,
      change === "removed" || b === "null" ? unset : b,
    ]),
  });
  const differing = groups.filter(([, lines]) => lines.length > 0);
  const same = groups.filter(([, lines]) => lines.length === 0).map(([title]) => title.toLowerCase());
  return (
    <section className="trial-differences" aria-label="How the trials differ" tabIndex={0}>
      {differing.length > 0 && (
        <table className="table">
          <colgroup>
            <col />
          </colgroup>
          <thead>
            <tr>
              <th colSpan={2}>What differs</th>
              <th>In A</th>
              <th>In B</th>
            </tr>
          </thead>
          {differing.map(([title, lines]) => (
            <tbody key={title}>
              {lines.map(([name, inA, inB], at) => (
                <tr key={at}>
                  <td className="muted">{at === 0 && title}</td>
                  <th scope="row" title={name}>
                    {name}
                  </th>
                  <td>{inA}</td>
                  <td>{inB}</td>
                </tr>
              ))}
            </tbody>
          ))}
        </table>
      )}
      {same.length > 0 && <p className="muted">The same in {new Intl.ListFormat("en").format(same)}.</p>}
    </section>
  );
}
