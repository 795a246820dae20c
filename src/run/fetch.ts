// Reading one object, or one list.
import { isLeft, isRight, left, right, type Either } from "fp-ts/lib/Either.js";
import type { InputError } from "../model/decode/input-error.js";
import { readObject } from "../model/decode/read-objects.js";
import { isList, isObject, parseJson, stringAt } from "../model/json/json.js";
import type { ApiObject } from "../model/object.js";
import type { Ref, Scope } from "../model/ref.js";
import type { Listed } from "../snapshot/coverage.js";
import { stubOf } from "../snapshot/metadata-index.js";
import { exchange } from "./exchange.js";
import type { Answer, Machine } from "./machine.js";
import { failureOf, isNotFound, isSuccess, malformedReply, type Failure } from "./replies.js";
import { getRequest, listRequest, type Form, type PageOptions } from "./requests.js";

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

export interface Page {
  readonly objects: readonly ApiObject[];
  /** The items that kubeplan cannot hold, and that `objects` therefore lacks. */
  readonly unreadable: readonly { readonly item: unknown; readonly error: InputError }[];
  /** The token for the next page, if there is one. */
  readonly next: string | undefined;
  readonly resourceVersion: string | undefined;
}

/** A 410 means that the `continue` token expired. The list then starts over, and the third try uses no pages. */
export function* fetchAll(scope: Listed, resource: string, form: Form = "objects"): Machine<Either<Failure, Page>> {
  for (let restarts = 0; ; restarts++) {
    const result = yield* fetchPages(scope, resource, { limit: restarts < 2 ? PAGE_SIZE : undefined, form });
    if (isRight(result) || result.left.status !== 410 || restarts === 2) return result;
  }
}

function* fetchPages(scope: Listed, resource: string, options: PageOptions): Machine<Either<Failure, Page>> {
  const pages: Page[] = [];
  const tokens = new Set<string | undefined>();
  for (let token: string | undefined; !tokens.has(token); token = pages.at(-1)?.next) {
    tokens.add(token);
    const page = yield* fetchPage(scope, resource, { ...options, token });
    if (isLeft(page)) return page;
    pages.push(page.right);
    if (page.right.next !== undefined) continue;
    const [objects, unreadable] = [pages.flatMap((each) => each.objects), pages.flatMap((each) => each.unreadable)];
    return right({ objects, unreadable, next: undefined, resourceVersion: pages[0]?.resourceVersion });
  }
  return left(malformedReply({ status: 200, body: "" }));
}

export function* fetchPage(scope: Listed, resource: string, options: PageOptions): Machine<Either<Failure, Page>> {
  const answer = yield* exchange(listRequest(scope, resource, options));
  if (!isSuccess(answer)) return left(failureOf(answer));
  const page = parseJson(answer.body);
  if (!isObject(page) || !(isList(page.items) || page.items === null)) return left(malformedReply(answer));
  const type = { apiVersion: scope.apiVersion, kind: scope.kind };
  const [objects, unreadable]: [ApiObject[], Page["unreadable"][number][]] = [[], []];
  for (const given of page.items ?? []) {
    const item =
      options.form === "metadata" ? stubOf(given, type) : isObject(given) ? Object.assign(given, type) : given;
    const object = readObject(item, "reply", "live");
    if (isLeft(object)) unreadable.push({ item, error: object.left[0] });
    else objects.push(object.right);
  }
  return right({
    objects,
    unreadable,
    next: stringAt(page, "metadata", "continue"),
    resourceVersion: stringAt(page, "metadata", "resourceVersion"),
  });
}

/** A plan takes what a list lacks for absent, so it can use only a list that is whole. */
function* fetchList(scope: Scope, resource: string): Machine<Fetched> {
  const list = yield* fetchAll(scope, resource);
  if (isLeft(list)) return list;
  return list.right.unreadable.length > 0 ? left(malformedReply({ status: 200, body: "" })) : right(list.right.objects);
}

/** It fails with 404 if the kind is not served in that version. */
export function fetchScope(scope: Scope, resource: string, namespaced: boolean): Machine<Fetched> {
  const isOne = scope.name !== undefined && (!namespaced || Boolean(scope.namespace));
  return isOne ? fetchOne({ ...scope, name: scope.name }, resource) : fetchList(scope, resource);
}
