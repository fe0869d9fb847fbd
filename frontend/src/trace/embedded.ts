/** The second data source: the trace that an exported HTML file holds within itself. */

import { HttpError, type Params } from "../api/http";
import { parseExact } from "../api/json";
import type { DataSource } from "../api/source";
import type { Hits, NodeDetail, RawRecords, Update } from "../api/types";
import { valueHolds } from "../model/text";

interface Embedded {
  update: Update;
  /** Their `ancestry` is left empty, since it would grow with the square of the depth. */
  nodes: Record<string, NodeDetail>;
  records: Record<string, RawRecords>;
  /** By endpoint, with its parameters sorted and not encoded: "call?key=abc". */
  responses: Record<string, unknown>;
}

function pick<T>(table: Record<string, T>, ...keys: string[]): T {
  const key = keys.find((candidate) => Object.hasOwn(table, candidate));
  if (key === undefined) throw new HttpError(404, "This file does not hold that.");
  return table[key];
}

function nodeOf({ nodes }: Embedded, key: string): NodeDetail {
  const node = pick(nodes, key);
  const ancestry: string[] = [];
  for (let above = node.parent; above !== null && Object.hasOwn(nodes, above); above = nodes[above].parent) {
    ancestry.push(above);
  }
  return { ...node, ancestry: ancestry.reverse() };
}

function search({ update, nodes }: Embedded, query: string): Hits {
  const found = (key: string) => {
    const { name, data, input, output, error, metadata, category_profile, data_schema, attributes, extra } = pick(
      nodes,
      key,
    );
    const described = [metadata, category_profile, data_schema, attributes, Object.values(extra)];
    return valueHolds([name, data, input, output, error, ...described], query);
  };
  return { ids: update.nodes.id.filter((_, row) => found(update.nodes.key[row])) };
}

function responseKey(endpoint: string, params: Params): string {
  const pairs = Object.keys(params)
    .sort()
    .flatMap((name) => [params[name] ?? []].flat().map((value) => `${name}=${value}`));
  return pairs.length ? `${endpoint}?${pairs.join("&")}` : endpoint;
}

export function embeddedSource(text: string): DataSource {
  const plain: Embedded = JSON.parse(text);
  let parsedExactly: Embedded | undefined;
  const exactly = () => {
    parsedExactly ??= parseExact(text) as Embedded;
    return parsedExactly;
  };

  function answer(endpoint: string, params: Params, file: Embedded): unknown {
    if (endpoint === "update") return plain.update;
    if (endpoint === "node") return nodeOf(file, String(params.key));
    if (endpoint === "records") return pick(file.records, String(params.key));
    if (endpoint === "search") return search(exactly(), String(params.q));
    return pick(file.responses, responseKey(endpoint, params), endpoint);
  }

  return {
    subject: null,
    get: async <T>(endpoint: string, params: Params = {}, { exact = false } = {}) =>
      answer(endpoint, params, exact ? exactly() : plain) as T,
    url: () => null,
    watch: () => () => {},
  };
}
