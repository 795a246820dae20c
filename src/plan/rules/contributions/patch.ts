// The one guarded merge patch that changes a target's lists together with our ledger.
import { isRight, left, right } from "fp-ts/lib/Either.js";
import { mergePatch, withDefaults } from "../../../apiserver/index.js";
import { changesBetween } from "../../../diff/changes.js";
import { withValues } from "../../../model/json/edit.js";
import {
  canonical,
  equal,
  formatPath,
  isEmpty,
  isList,
  isObject,
  listAt,
  valueAt,
  type Json,
  type JsonObject,
  type Path,
} from "../../../model/json/json.js";
import type { Kind } from "../../../model/kinds/kind.js";
import { allowsField, childSchema, isMergedList, type Schema } from "../../../model/kinds/schema.js";
import { encodeLedger, type LedgerList, ledgersOn, listOf } from "../../../model/ledger.js";
import type { ApiObject } from "../../../model/object.js";
import type { View } from "../../../snapshot/view.js";
import type { Context } from "../../input/context.js";
import { unreadableProblem } from "../../tasks/problems.js";
import { patchStep, type Address } from "../../tasks/steps.js";
import { NO_WORK, type Work } from "../../tasks/task.js";
import { type Admitted, type Share, withShare } from "./share.js";

export interface ListShare extends Share {
  readonly path: readonly string[];
}

export function schemaAt(kind: Kind, path: readonly string[]): Schema {
  return path.reduce(childSchema, kind.schema);
}

export function contributionSteps(
  address: Address,
  live: ApiObject,
  shares: readonly ListShare[],
  { owner, view }: Context,
  key: string,
): Work {
  const { target, kind } = address;
  const ledgers = ledgersOn(live);
  const damaged = [...ledgers].find(([, ledger]) => ledger === undefined)?.[0];
  if (damaged !== undefined) return left(unreadableProblem(target, damaged));
  const ours = ledgers.get(key);
  const others = [...ledgers].flatMap(([name, ledger]) => (name === key ? [] : [ledger]));
  const withdrawn = (ours?.lists ?? []).map(({ path }): ListShare => ({ path, wanted: [], former: [] }));
  const lists = [...new Map([...withdrawn, ...shares].map((share) => [canonical(share.path), share])).values()];
  const notList = lists.find(({ path, wanted }) => wanted.length > 0 && !canHoldList(live, kind, path));
  if (notList !== undefined) {
    const cause = `${formatPath(notList.path)} is not a list`;
    return left({ code: "not-a-list", target, cause, remedy: "Correct the contribution's `path`." });
  }

  const values: [Path, Json][] = [];
  const ledgerLists = lists.map(({ path, wanted, former }) => {
    const current = listAt(live, ...path);
    const share = { wanted: asStored(wanted, live, kind, path), former: asStored(former, live, kind, path) };
    const [mine, theirs] = [listOf(ours, path), others.map((other) => listOf(other, path))];
    const shared = (admitted?: Admitted): ReturnType<typeof withShare> =>
      withShare(current, share, mine, theirs, schemaAt(kind, path), admitted);
    const guess = shared();
    const stillAdded = new Set(guess.ledger.added.map(canonical));
    const isSettled = equal(guess.items, current) && mine.added.every((entry) => stillAdded.has(canonical(entry)));
    const admitted = isSettled ? undefined : admittedForms(mine, address, live, view);
    const { items, ledger } = admitted === undefined ? guess : shared(admitted);
    if (!equal(items, current)) values.push([path, items.length === 0 && !isRequired(kind, path) ? null : items]);
    return ledger;
  });
  const listsOnly = withValues<JsonObject>({}, values);
  const ledger = encodeLedger({ owner: owner.key, lists: ledgerLists });
  const body =
    ledger === live.metadata.annotations?.[key]
      ? listsOnly
      : withValues(listsOnly, [[["metadata", "annotations", key], ledger ?? null]]);
  if (isEmpty(body)) return NO_WORK;
  const changes = changesBetween(live, mergePatch(live, listsOnly) as ApiObject, kind.schema);
  const reason = ledger === undefined ? "withdraw our entries" : "bring our entries up to date";
  return right([patchStep("contribute", address, live, { body, changes, reason })]);
}

/** An entry that we added and cannot find was removed, or admission changed it. A dry run that adds it shows which. */
function admittedForms(
  { path, added }: LedgerList,
  { kind, target }: Address,
  live: ApiObject,
  view: View,
): Admitted | undefined {
  const current = listAt(live, ...path);
  const present = new Set(current.map(canonical));
  const lost = added.filter((entry) => isObject(entry) && !present.has(canonical(entry)));
  if (lost.length === 0 || kind.plural === undefined || isMergedList(schemaAt(kind, path))) return undefined;
  const { apiVersion, kind: name, ...metadata } = target;
  const body = withValues<ApiObject>({ apiVersion, kind: name, metadata }, [[path, [...current, ...lost]]]);
  const resourceVersion = live.metadata.resourceVersion ?? "";
  const answer = view.dryRun({ verb: "patch", resource: kind.plural, body, resourceVersion });
  const stored = answer !== undefined && isRight(answer) ? listAt(answer.right, ...path) : [];
  const isInOrder = stored.length === current.length + lost.length && equal(stored.slice(0, current.length), current);
  return isInOrder
    ? new Map(lost.map((entry, index) => [canonical(entry), stored[current.length + index] ?? entry]))
    : undefined;
}

/** Entries are compared with what the server has stored, so they get its defaults first. */
function asStored(
  entries: readonly Json[],
  { apiVersion, kind: name, metadata }: ApiObject,
  kind: Kind,
  path: readonly string[],
): readonly Json[] {
  if (entries.length === 0) return entries;
  const alone = withValues<ApiObject>({ apiVersion, kind: name, metadata: { name: metadata.name } }, [[path, entries]]);
  const stored = listAt(withDefaults(alone, kind), ...path);
  return stored.length === entries.length ? stored : entries;
}

function canHoldList(live: ApiObject, kind: Kind, path: readonly string[]): boolean {
  const isUnset = (value: Json | undefined): boolean => value === undefined || value === null;
  const leadsThere = path.every((_, index) =>
    [valueAt(live, path.slice(0, index))].every((value) => isUnset(value) || isObject(value)),
  );
  const declared = path.every((key, index) => allowsField(schemaAt(kind, path.slice(0, index)), key));
  const { type } = schemaAt(kind, path);
  const value = valueAt(live, path);
  return leadsThere && (isList(value) || (isUnset(value) && declared && (type === "list" || type === "any")));
}

function isRequired(kind: Kind, path: readonly string[]): boolean {
  const parent = schemaAt(kind, path.slice(0, -1));
  return parent.type === "map" && parent.fields.get(path.at(-1) ?? "")?.required === true;
}
