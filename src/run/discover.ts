// Learns the plural, scope and schema of kinds that are not built in.
import { isLeft, isRight, left, right, type Either } from "fp-ts/lib/Either.js";
import type { Discovered } from "../snapshot/coverage.js";
import { type Json, listAt, parseJson, stringAt, valueAt } from "../model/json/json.js";
import { builtinKind } from "../model/kinds/builtin.js";
import { CRD, kindsOfDefinition, kindsOfDiscovery } from "../model/kinds/custom.js";
import type { Kind } from "../model/kinds/kind.js";
import { apiVersionOf, groupOf, type Scope } from "../model/ref.js";
import { DISCOVERY_LAG_MS, exchange } from "./exchange.js";
import { type Fetched, fetchObject, fetchScope } from "./fetch.js";
import type { Machine } from "./machine.js";
import { shortened } from "../model/redact.js";
import { type Failure, failureOf, isNotFound, isSuccess, malformedReply } from "./replies.js";
import { getPath, rootOf } from "./requests.js";

/** `null` if the server has no such document. */
type Document = Either<Failure, Json>;

/** Asks about the kinds of one API group, and fetches each of the group's documents once. */
export class GroupDiscovery {
  readonly #documents = new Map<string, Document>();
  #hasWaited = false;

  *discover(question: Discovered): Machine<{ readonly answer: Discovered; readonly kinds: readonly Kind[] }> {
    const found = yield* this.find(question);
    if (isLeft(found)) return { answer: { ...question, failure: shortened(found.left.message) }, kinds: [] };
    const kinds = found.right === undefined ? yield* this.#justDefined(question) : yield* this.#withSchema(found.right);
    return { answer: question, kinds };
  }

  /** Reads a scope in whichever version the server serves its kind. `kinds` is set if that is another version. */
  *fetch(
    scope: Scope,
    resource: string,
    namespaced: boolean,
  ): Machine<{ readonly fetched: Fetched; readonly kinds: readonly Kind[] }> {
    const fetched = yield* fetchScope(scope, resource, namespaced);
    if (isRight(fetched) || !isNotFound(fetched.left)) return { fetched, kinds: [] };
    const found = yield* this.find({ group: groupOf(scope.apiVersion), kind: scope.kind });
    if (isLeft(found)) return { fetched: found, kinds: [] };
    // A kind that is not served has no objects.
    if (found.right === undefined) return { fetched: right([]), kinds: [] };
    const { apiVersion, plural = resource } = found.right;
    const kinds = apiVersion === scope.apiVersion ? [] : yield* this.#withSchema(found.right);
    return { fetched: yield* fetchScope({ ...scope, apiVersion }, plural, namespaced), kinds };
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

  /** A CRD is missing from discovery for a moment after its creation. If we may not read CRDs, we wait that long. */
  *#justDefined(question: Discovered): Machine<readonly Kind[]> {
    const { group, version, kind } = question;
    if (version === undefined || !group.includes(".") || this.#hasWaited) return [];
    for (const plural of likelyPlurals(kind.toLowerCase())) {
      const fetched = yield* fetchDefinition(`${plural}.${group}`);
      if (isLeft(fetched)) {
        this.#hasWaited = true;
        yield { do: "sleep", ms: fetched.left.status === 403 ? DISCOVERY_LAG_MS : 0, idle: true };
        this.#documents.clear();
        return (yield* this.discover(question)).kinds;
      }
      if (fetched.right.length > 0) return definedBy(fetched, apiVersionOf(group, version), kind);
    }
    return [];
  }

  /** The schema comes from our table, from the CRD if we may read it, or else from OpenAPI, which is open to everyone. */
  *#withSchema(kind: Kind): Machine<readonly Kind[]> {
    const builtin = builtinKind(kind.apiVersion, kind.kind);
    if (builtin !== undefined) return [builtin];
    const defined = definedBy(yield* fetchDefinition(`${kind.plural}.${kind.group}`), kind.apiVersion, kind.kind);
    if (defined.length > 0) return defined;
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
    const isDocument = ["resources", "versions", "components"].some((key) => valueAt(json, [key]) !== undefined);
    const document = isDocument || isNotFound(answer) ? right(json ?? null) : left(failure(answer));
    this.#documents.set(path, document);
    return document;
  }
}

export function fetchDefinition(name: string): Machine<Fetched> {
  return fetchObject({ apiVersion: `${CRD.group}/v1`, kind: CRD.kind, name }, "customresourcedefinitions");
}

/** Every version that a CRD defines, if this one is among them and we may read it. */
function definedBy(fetched: Fetched, apiVersion: string, kind: string): readonly Kind[] {
  const defined = isRight(fetched) ? fetched.right.flatMap(kindsOfDefinition) : [];
  return defined.some((each) => each.apiVersion === apiVersion && each.kind === kind) ? defined : [];
}

function likelyPlurals(kind: string): string[] {
  if (kind.endsWith("y")) return [`${kind.slice(0, -1)}ies`, `${kind}s`];
  return /(s|x|ch|sh)$/.test(kind) ? [`${kind}es`, kind, `${kind}s`] : [`${kind}s`];
}
