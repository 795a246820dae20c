// From the caller's contributions to what we want in each target.
import { isLeft, left, right } from "fp-ts/lib/Either.js";
import { Cleaner } from "../../../diff/clean.js";
import {
  errorsOf,
  type Checked,
  type FieldError,
  type InputError,
  type InputErrors,
} from "../../../model/decode/input-error.js";
import { tryWalk } from "../../../model/decode/read-objects.js";
import type { Contribution, Selection } from "../../../model/desired.js";
import { IdentityMap } from "../../../model/identity-map.js";
import { extended } from "../../../model/json/copy.js";
import { canonical, formatPath, isList, NONE, valueAt, type Json } from "../../../model/json/json.js";
import type { Kind } from "../../../model/kinds/kind.js";
import { ANY, isMergedList, itemKey, type Schema } from "../../../model/kinds/schema.js";
import { hasLabels, isTerminating } from "../../../model/object.js";
import { areSame, concatMap, sortedBy } from "../../../model/order.js";
import { describe, identityOf, identityOfRef, makeRef, type Identity, type Ref } from "../../../model/ref.js";
import type { Unknown } from "../../../snapshot/view.js";
import { resolveRef, select } from "../../input/refs.js";
import { unknownProblem } from "../../tasks/problems.js";
import { result, type Result, type SharedProblem } from "../../tasks/result.js";
import { isDeleted, type Facts } from "../facts.js";
import { schemaAt, type ListShare } from "./patch.js";

export interface Target {
  readonly ref: Ref;
  readonly shares: readonly ListShare[];
}

/** The contributions to one target so far. */
interface TargetParts {
  ref: Ref;
  readonly isRecorded: boolean;
  readonly lists: ListParts[];
}

/** The contributions to one list so far. `seen` has the text of their entries by key. */
interface ListParts {
  readonly path: readonly string[];
  readonly shares: ListShare[];
  seen: Map<string, string> | undefined;
  hasConflict: boolean;
}

/** The targets on record come too, with no share, so that our entries there are withdrawn. */
export function findTargets(facts: Facts): Result & { readonly targets: readonly Target[] } {
  const { owner, desired, view, wanted } = facts;
  const targets = new IdentityMap<TargetParts>();
  for (const ref of owner.records.targets) targets.set(identityOfRef(ref), { ref, isRecorded: true, lists: [] });
  const problems: SharedProblem[] = [];
  const errors: InputError[] = [];
  for (const [index, contribution] of (isTerminating(owner.object) ? [] : (desired.contributions ?? [])).entries()) {
    const { target, path } = contribution;
    const at = `contributions[${index}]`;
    const kind = view.catalog.defined(target.apiVersion, target.kind);
    const [given, found] = [shareOf(contribution, kind, at), identitiesOf(target, at, facts)];
    if (isLeft(given) || isLeft(found)) {
      errors.push(...errorsOf(given), ...errorsOf(found));
      continue;
    }
    const [share, { identities, unknown }] = [given.right, found.right];
    if (unknown !== undefined)
      problems.push({ id: `select:${canonical(unknown.read)}`, problem: unknownProblem(owner.target, unknown) });
    const texts = kind === undefined ? NONE : keyed(share.wanted, schemaAt(kind, path));
    for (const identity of identities) {
      if (valueAt(wanted.get(identity)?.manifest, path) !== undefined)
        errors.push({ code: "invalid", at: [at], object: describe(identity), ...setByManifest(path) });
      const ref = makeRef(target.apiVersion, target.kind, identity.namespace, identity.name);
      let parts = targets.get(identity);
      if (parts === undefined) targets.set(identity, (parts = { ref, isRecorded: false, lists: [] }));
      // Of several versions, the first by name is used, whatever the order of the contributions.
      if (!parts.isRecorded && ref.apiVersion < parts.ref.apiVersion) parts.ref = ref;
      let list = parts.lists.find((each) => areSame(each.path, path));
      if (list === undefined) parts.lists.push((list = { path, shares: [], seen: undefined, hasConflict: false }));
      list.shares.push(share);
      for (const [key, text] of texts) {
        list.hasConflict ||= (list.seen?.get(key) ?? text) !== text;
        (list.seen ??= new Map()).set(key, text);
      }
      if (list.hasConflict) errors.push({ code: "conflict", at: [at], object: describe(identity), ...CONFLICT });
    }
  }
  return extended(result({ problems, errors }), {
    targets: targets
      .values()
      .map(({ ref, lists }) => ({ ref, shares: concatMap(lists, ({ shares }) => combined(shares)) })),
  });
}

const CONFLICT: FieldError = {
  field: "entries",
  cause: "two entries have one key, and other values",
  remedy: "Keep one of the two.",
};

function setByManifest(path: readonly string[]): FieldError {
  const remedy = "Put the entries in the manifest, or take the list out of it.";
  return { field: "path", cause: `its own manifest sets ${formatPath(path)} too`, remedy };
}

/** The key and the whole text of each entry, if entries have keys. */
function keyed(entries: readonly Json[], schema: Schema): (readonly [string, string])[] {
  return isMergedList(schema) ? entries.map((entry) => [itemKey(schema, entry), canonical(entry)]) : [];
}

/** One share, in an order that does not depend on which came first. */
function combined(shares: readonly ListShare[]): readonly ListShare[] {
  const [first] = shares;
  if (first === undefined || shares.length === 1) return shares;
  const wanted = sortedBy(
    shares.flatMap((each) => each.wanted),
    canonical,
  );
  return [{ path: first.path, wanted, former: shares.flatMap((each) => each.former) }];
}

function shareOf(contribution: Contribution, kind: Kind | undefined, at: string): Checked<ListShare> {
  const { target, path, entries, formerEntries = NONE } = contribution;
  if (path[0] === "status") {
    const cause = "a status cannot be written together with the ledger";
    const remedy = "Contribute to a list outside `status`.";
    return left([{ code: "invalid", at: [at], object: target.kind, field: "path", cause, remedy }]);
  }
  const clean = (given: Contribution["entries"], field: string): Checked<readonly Json[]> =>
    given === NONE
      ? right(NONE)
      : tryWalk(`${at}.${field}`, undefined, () => {
          const cleaner = new Cleaner(kind?.custom === false ? "builtin" : "custom");
          const value = cleaner.value(given, kind ? schemaAt(kind, path) : ANY);
          return isList(value) ? value : [];
        });
  const [wanted, former] = [clean(entries, "entries"), clean(formerEntries, "formerEntries")];
  if (isLeft(wanted) || isLeft(former)) return left([...errorsOf(wanted), ...errorsOf(former)] as InputErrors);
  return right({ path, wanted: wanted.right, former: former.right });
}

function identitiesOf(
  target: Contribution["target"],
  at: string,
  facts: Facts,
): Checked<{ readonly identities: readonly Identity[]; readonly unknown?: Unknown | undefined }> {
  if ("name" in target && target.name !== undefined) {
    const identity = resolveRef(target, facts);
    if (identity.namespace !== "" || !facts.view.catalog.versions(identity)[0]?.namespaced)
      return right({ identities: [identity] });
    const cause = "it is missing, and the owner has none to lend";
    const error = { field: "target.namespace", cause, remedy: "Set it." };
    return left([{ code: "invalid", at: [at], object: describe(target), ...error }]);
  }
  const { matchLabels } = target as Selection;
  const { objects, unknown, ...scope } = select(target as Selection, facts);
  const members = facts.wanted
    .ofKind(scope, scope.namespace || undefined)
    .filter(({ manifest }) => hasLabels(manifest.metadata.labels, matchLabels));
  const staying = objects.map(identityOf).filter((each) => !isDeleted(each, facts));
  return right({ identities: IdentityMap.of([...staying, ...members], (each) => each).values(), unknown });
}
