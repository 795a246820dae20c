// Reading one object, or one list.
import { isLeft, isRight, left, right, type Either } from "fp-ts/lib/Either.js";
import { readObject } from "../model/decode/read-objects.js";
import { isList, isObject, parseJson, stringAt } from "../model/json/json.js";
import type { ApiObject } from "../model/object.js";
import type { Ref, Scope } from "../model/ref.js";
import { exchange } from "./exchange.js";
import type { Answer, Machine } from "./machine.js";
import { failureOf, isNotFound, isSuccess, malformedReply, type Failure } from "./replies.js";
import { getRequest, listRequest } from "./requests.js";

export type Fetched = Either<Failure, readonly ApiObject[]>;

export function objectIn(answer: Answer, { kind, name }: Ref): ApiObject | undefined {
  const object = readObject(parseJson(answer.body), "reply", "live");
  if (isLeft(object)) return undefined;
  return object.right.kind === kind && object.right.metadata.name === name ? object.right : undefined;
}

/** An object of a kind that is not served is absent. */
export function* fetchObject(target: Ref, resource: string): Machine<Fetched> {
  const fetched = yield* fetchOne(target, resource);
  return isLeft(fetched) && isNotFound(fetched.left) ? right([]) : fetched;
}

function* fetchOne(target: Ref, resource: string): Machine<Fetched> {
  const answer = yield* exchange(getRequest(target, resource));
  if (!isSuccess(answer)) {
    const failure = failureOf(answer);
    return isNotFound(failure) && !failure.rejection.isUnserved ? right([]) : left(failure);
  }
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
  for (let token: string | undefined; !tokens.has(token);) {
    tokens.add(token);
    const page = yield* fetchPage(scope, resource, limit, token);
    if (isLeft(page)) return page;
    for (const object of page.right.objects) objects.push(object);
    token = page.right.next;
    if (token === undefined) return right(objects);
  }
  return left(malformedReply({ status: 200, body: "" }));
}

export interface Page {
  readonly objects: readonly ApiObject[];
  /** The token for the next page, if there is one. */
  readonly next: string | undefined;
  readonly resourceVersion: string | undefined;
}

export function* fetchPage(
  scope: Scope,
  resource: string,
  limit: number | undefined,
  token?: string,
): Machine<Either<Failure, Page>> {
  const answer = yield* exchange(listRequest(scope, resource, limit, token));
  if (!isSuccess(answer)) return left(failureOf(answer));
  const page = parseJson(answer.body);
  if (!isObject(page) || !(isList(page.items) || page.items === null)) return left(malformedReply(answer));
  const type = { apiVersion: scope.apiVersion, kind: scope.kind };
  const objects: ApiObject[] = [];
  for (const item of page.items ?? []) {
    const object = readObject(isObject(item) ? Object.assign(item, type) : item, "reply", "live");
    if (isLeft(object)) return left(malformedReply(answer));
    objects.push(object.right);
  }
  return right({
    objects,
    next: stringAt(page, "metadata", "continue"),
    resourceVersion: stringAt(page, "metadata", "resourceVersion"),
  });
}

/** It fails with 404 if the kind is not served in that version. */
export function fetchScope(scope: Scope, resource: string, namespaced: boolean): Machine<Fetched> {
  const isOne = scope.name !== undefined && (!namespaced || Boolean(scope.namespace));
  return isOne ? fetchOne({ ...scope, name: scope.name }, resource) : fetchList(scope, resource);
}
