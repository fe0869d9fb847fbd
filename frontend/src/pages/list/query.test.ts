import { expect, test } from "vitest";
import { isNarrowed, readQuery, switchUrl } from "./query";

test("damaged parameters are left out", () => {
  const query = readQuery("?sort=bogus&status=ok&status=fine&min_reward=x&since=soon&exception=maybe&task=hello");
  expect(query).toMatchObject({ view: "runs", sort: "-received" });
  expect(query.filters).toEqual({ status: ["ok"], task: ["hello"] });
  expect(readQuery("?constructor=x&property.=y").filters).toEqual({});
});

test("sorting and paging do not narrow the list", () => {
  expect(isNarrowed(readQuery("?sort=cost&cursor=abc").filters)).toBe(false);
  expect(isNarrowed(readQuery("?max_reward=0").filters)).toBe(true);
});

test("filters on nodes hold only in a view of nodes", () => {
  const search = "?property.git.branch=main&node.tool=Bash";
  expect(readQuery(search).filters).toEqual({ "property.git.branch": ["main"] });
  expect(readQuery(`${search}&view=summary&of=nodes`).filters["node.tool"]).toEqual(["Bash"]);
});

test("another view keeps the selection and the text searched for", () => {
  expect(switchUrl("nodes", { job: ["a", "b"], text: ["quota"] })).toBe("/?view=nodes&job=a&job=b&node.text=quota");
  expect(switchUrl("runs", { "node.tool": ["Bash"], "node.text": ["quota"] })).toBe("/?text=quota");
  expect(switchUrl("summary", { "node.tool": ["Bash"] })).toBe("/?view=summary&node.tool=Bash&of=nodes");
});
