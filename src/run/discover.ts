// Learns the plural, scope and schema of kinds that are not built in.
import type { Discovered } from "../snapshot/coverage.js";
import { isObject, listAt, parseJson, stringAt, type Json } from "../model/json/json.js";
import { CRD, kindsOfDefinition, kindsOfDiscovery } from "../model/kinds/custom.js";
import type { Kind } from "../model/kinds/kind.js";
import { apiVersionOf } from "../model/ref.js";
import { fetchObject } from "./fetch.js";
import type { Machine } from "./machine.js";
import { shortened } from "./redact.js";
import { exchange, failureOf, garbled, isSuccess, type Failure } from "./replies.js";
import { getPath, rootOf } from "./requests.js";

type Document = { readonly json: Json | undefined } | { readonly failure: Failure };

/** Asks about the kinds of one API group, and fetches each of the group's documents once. */
export class GroupDiscovery {
  readonly #documents = new Map<string, Document>();

  *discover(question: Discovered): Machine<{ readonly answer: Discovered; readonly kinds: readonly Kind[] }> {
    const found = yield* this.find(question);
    if ("failure" in found) return { answer: { ...question, failure: shortened(found.failure.message) }, kinds: [] };
    return { answer: question, kinds: found.kind === undefined ? [] : yield* this.#withSchema(found.kind) };
  }

  /** Plural and scope only. */
  *find({
    group,
    version,
    kind,
  }: Discovered): Machine<{ readonly kind: Kind | undefined } | { readonly failure: Failure }> {
    const listing =
      version === undefined && group !== "" ? yield* this.#get(`/apis/${encodeURIComponent(group)}`) : undefined;
    if (listing !== undefined && "failure" in listing) return listing;
    const listed = listing && [
      stringAt(listing.json, "preferredVersion", "version"),
      ...listAt(listing.json, "versions").map((each) => stringAt(each, "version")),
    ];
    for (const each of new Set(listed ?? [version ?? "v1"])) {
      if (each === undefined || !/^[a-z][a-z0-9-]*$/.test(each)) continue;
      const resources = yield* this.#get(rootOf(apiVersionOf(group, each)));
      if ("failure" in resources) return resources;
      const found = kindsOfDiscovery(resources.json ?? null).find((candidate) => candidate.kind === kind);
      if (found !== undefined) return { kind: found };
    }
    return { kind: undefined };
  }

  /** From the CRD if we may read it, or else from OpenAPI, which anybody may. */
  *#withSchema(kind: Kind): Machine<readonly Kind[]> {
    const crd = { apiVersion: `${CRD.group}/v1`, kind: CRD.kind, name: `${kind.plural}.${kind.group}` };
    const fetched = yield* fetchObject(crd, "customresourcedefinitions");
    const defined = "objects" in fetched ? fetched.objects.flatMap(kindsOfDefinition) : [];
    if (defined.some(({ apiVersion }) => apiVersion === kind.apiVersion)) return defined;

    const resources = yield* this.#get(rootOf(kind.apiVersion));
    const openApi = yield* this.#get(`/openapi/v3${rootOf(kind.apiVersion)}`);
    const jsonOf = (document: Document): Json => ("json" in document ? (document.json ?? null) : null);
    return kindsOfDiscovery(jsonOf(resources), [jsonOf(openApi)]).filter((each) => each.kind === kind.kind);
  }

  *#get(path: string): Machine<Document> {
    const earlier = this.#documents.get(path);
    if (earlier !== undefined) return earlier;
    const answer = yield* exchange(getPath(path));
    const json = isSuccess(answer) ? parseJson(answer.body) : undefined;
    const document =
      isObject(json) || answer.status === 404
        ? { json }
        : { failure: isSuccess(answer) ? garbled(answer) : failureOf(answer) };
    this.#documents.set(path, document);
    return document;
  }
}
