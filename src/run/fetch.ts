// Reading one object, or one list.
import { isLeft, isRight, left, right, type Either } from "fp-ts/lib/Either.js";
import { isList, isObject, parseJson, stringAt } from "../model/json/json.js";
import type { ApiObject } from "../model/object.js";
import { readObject } from "../model/decode/read-objects.js";
import type { Ref, Scope } from "../model/ref.js";
import type { Answer, Machine } from "./machine.js";
import { exchange, failureOf, malformedReply, isSuccess, type Failure } from "./replies.js";
import { getRequest, listRequest } from "./requests.js";

export type Fetched = Either<Failure, readonly ApiObject[]>;

export function objectIn(answer: Answer, { kind, name }: Ref): ApiObject | undefined {
  const object = readObject(parseJson(answer.body), "reply", "live");
  if (isLeft(object)) return undefined;
  return object.right.kind === kind && object.right.metadata.name === name ? object.right : undefined;
}

export function* fetchObject(target: Ref, resource: string): Machine<Fetched> {
  const answer = yield* exchange(getRequest(target, resource));
  if (answer.status === 404) return right([]);
  if (!isSuccess(answer)) return left(failureOf(answer));
  const object = objectIn(answer, target);
  return object === undefined ? left(malformedReply(answer)) : right([object]);
}

const PAGE_SIZE = 500;

/** A 410 means that the `continue` token expired. The list then starts over, and the third try uses no pages. */
function* fetchList(scope: Scope, resource: string): Machine<Fetched> {
  for (let restarts = 0; ; restarts++) {
    const result = yield* fetchPages(scope, resource, restarts < 2 ? PAGE_SIZE : undefined);
    if (isRight(result) || result.left.status !== 410 || restarts === 2) return result;
  }
}

function* fetchPages(scope: Scope, resource: string, limit: number | undefined): Machine<Fetched> {
  const objects: ApiObject[] = [];
  const tokens = new Set<string | undefined>();
  const type = { apiVersion: scope.apiVersion, kind: scope.kind };
  for (let next: string | undefined; ;) {
    tokens.add(next);
    const answer = yield* exchange(listRequest(scope, resource, limit, next));
    // A kind that is not served has no objects.
    if (answer.status === 404 && next === undefined) return right(objects);
    if (!isSuccess(answer)) return left(failureOf(answer));
    const page = parseJson(answer.body);
    if (!isObject(page) || !(isList(page.items) || page.items === null)) return left(malformedReply(answer));
    for (const item of page.items ?? []) {
      const object = readObject(isObject(item) ? Object.assign(item, type) : item, "reply", "live");
      if (isLeft(object)) return left(malformedReply(answer));
      objects.push(object.right);
    }
    next = stringAt(page, "metadata", "continue");
    if (next === undefined) return right(objects);
    if (tokens.has(next)) return left(malformedReply(answer));
  }
}

export function fetchScope(scope: Scope, resource: string, namespaced: boolean): Machine<Fetched> {
  const isOne = scope.name !== undefined && (!namespaced || Boolean(scope.namespace));
  return isOne ? fetchObject({ ...scope, name: scope.name }, resource) : fetchList(scope, resource);
}
