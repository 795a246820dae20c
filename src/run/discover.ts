// Learns the plural, scope and schema of kinds that are not built in.
import { isLeft, isRight, left, right, type Either } from "fp-ts/lib/Either.js";
import type { Discovered } from "../snapshot/coverage.js";
import { isObject, listAt, parseJson, stringAt, type Json } from "../model/json/json.js";
import { CRD, kindsOfDefinition, kindsOfDiscovery } from "../model/kinds/custom.js";
import type { Kind } from "../model/kinds/kind.js";
import { apiVersionOf } from "../model/ref.js";
import { fetchObject } from "./fetch.js";
import type { Machine } from "./machine.js";
import { shortened } from "./redact.js";
import { exchange, failureOf, malformedReply, isSuccess, type Failure } from "./replies.js";
import { getPath, rootOf } from "./requests.js";

/** `null` if the server has no such document. */
type Document = Either<Failure, Json>;

/** Asks about the kinds of one API group, and fetches each of the group's documents once. */
export class GroupDiscovery {
  readonly #documents = new Map<string, Document>();

  *discover(question: Discovered): Machine<{ readonly answer: Discovered; readonly kinds: readonly Kind[] }> {
    const found = yield* this.find(question);
    if (isLeft(found)) return { answer: { ...question, failure: shortened(found.left.message) }, kinds: [] };
    return { answer: question, kinds: found.right === undefined ? [] : yield* this.#withSchema(found.right) };
  }

  /** Plural and scope only. */
  *find({ group, version, kind }: Discovered): Machine<Either<Failure, Kind | undefined>> {
    let versions: readonly (string | undefined)[] = [version ?? "v1"];
    if (version === undefined && group !== "") {
      const listing = yield* this.#get(`/apis/${encodeURIComponent(group)}`);
      if (isLeft(listing)) return listing;
      const listed = listAt(listing.right, "versions").map((each) => stringAt(each, "version"));
      versions = [stringAt(listing.right, "preferredVersion", "version"), ...listed];
    }
    for (const each of new Set(versions)) {
      if (each === undefined || !/^[a-z][a-z0-9-]*$/.test(each)) continue;
      const resources = yield* this.#get(rootOf(apiVersionOf(group, each)));
      if (isLeft(resources)) return resources;
      const found = kindsOfDiscovery(resources.right).find((candidate) => candidate.kind === kind);
      if (found !== undefined) return right(found);
    }
    return right(undefined);
  }

  /** The schema comes from the CRD if we may read it, or else from OpenAPI, which is open to everyone. */
  *#withSchema(kind: Kind): Machine<readonly Kind[]> {
    const crd = { apiVersion: `${CRD.group}/v1`, kind: CRD.kind, name: `${kind.plural}.${kind.group}` };
    const fetched = yield* fetchObject(crd, "customresourcedefinitions");
    const defined = isRight(fetched) ? fetched.right.flatMap(kindsOfDefinition) : [];
    if (defined.some(({ apiVersion }) => apiVersion === kind.apiVersion)) return defined;

    const resources = yield* this.#get(rootOf(kind.apiVersion));
    const openApi = yield* this.#get(`/openapi/v3${rootOf(kind.apiVersion)}`);
    const jsonOf = (document: Document): Json => (isRight(document) ? document.right : null);
    return kindsOfDiscovery(jsonOf(resources), [jsonOf(openApi)]).filter((each) => each.kind === kind.kind);
  }

  *#get(path: string): Machine<Document> {
    const earlier = this.#documents.get(path);
    if (earlier !== undefined) return earlier;
    const answer = yield* exchange(getPath(path));
    const json = isSuccess(answer) ? parseJson(answer.body) : undefined;
    const failure = isSuccess(answer) ? malformedReply : failureOf;
    const document = isObject(json) || answer.status === 404 ? right(json ?? null) : left(failure(answer));
    this.#documents.set(path, document);
    return document;
  }
}
