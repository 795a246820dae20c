// Our entries in other people's lists. The owner records each target, so that it is found again after it leaves the spec.
import { Cleaner } from "../../../diff/clean.js";
import type { Contribution } from "../../../model/desired.js";
import { IdentityMap } from "../../../model/identity-map.js";
import { canonical, compareText, equal, formatPath, isList, valueAt, type Json } from "../../../model/json/json.js";
import { ANY, isMergedList, itemKey, type Schema } from "../../../model/kinds/schema.js";
import { hasLabels, isTerminating } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { tryWalk } from "../../../model/decode/read-objects.js";
import {
  describe,
  identityOf,
  identityOfRef,
  keyOf,
  makeRef,
  sameIdentity,
  type Identity,
  type Ref,
} from "../../../model/ref.js";
import type { Context } from "../../context.js";
import { Task, type Move } from "../../graph/task.js";
import { resolveRef } from "../../links/declared.js";
import { addressOf, verifyObject } from "../../moves.js";
import { lastChanged } from "../../owner/owner.js";
import { unknownProblem } from "../../problems.js";
import type { RecordKeeper } from "../record-keeper.js";
import { select } from "../selection.js";
import { isSettledLike, type LiveTarget } from "./alike.js";
import { ledgerKey } from "../../../model/ledger.js";
import { contributionMoves, schemaAt, type ListShare } from "./patch.js";
import type { Surroundings } from "../../surroundings.js";
import { withDeadline } from "../../deadline.js";

interface Target {
  readonly ref: Ref;
  readonly shares: ListShare[];
}

/** The last target that needed no write. */
interface Memory {
  settled: LiveTarget | undefined;
}

export function contribute(around: Surroundings): RecordKeeper<"targets"> {
  const { context } = around;
  const { owner, desired } = context;
  const targets = new IdentityMap<Target>();
  for (const ref of owner.records.targets) targets.set(identityOfRef(ref), { ref, shares: [] });
  const contributions = isTerminating(owner.object) ? [] : (desired.contributions ?? []);
  contributions.forEach((contribution, index) => gather(contribution, `contributions[${index}]`, targets, around));

  const key = ledgerKey(owner.setId);
  const recorded = new Set(owner.records.targets.map((ref) => keyOf(identityOfRef(ref))));
  const memory: Memory = { settled: undefined };
  const planned = targets.values().map((target) => ({
    ref: target.ref,
    wanted: target.shares.some(({ wanted }) => wanted.length > 0),
    recorded: recorded.has(keyOf(identityOfRef(target.ref))),
    ...planTarget(target, key, memory, around),
  }));
  return () => {
    const after = planned.filter(({ wanted, recorded: was, task }) => (task?.goesAhead === false ? was : wanted));
    const forgotten = planned.filter(({ wanted, recorded: was, task }) => was && !wanted && task?.goesAhead !== false);
    return {
      before: [...after, ...forgotten].map(({ ref }) => ref),
      after: after.map(({ ref }) => ref),
      proofs: forgotten.flatMap(({ proof }) => proof ?? []),
      needsTeardown: after.length > 0,
    };
  };
}

function gather(
  { target, path, entries, formerEntries = [] }: Contribution,
  at: string,
  targets: IdentityMap<Target>,
  around: Surroundings,
): void {
  const { context, wanted } = around;
  const fail = (object: string, cause: string, remedy: string): void => {
    context.errors.push({ code: "invalid", at: [at], object, field: "path", cause, remedy });
  };
  if (path[0] === "status")
    return fail(
      target.kind,
      "a status cannot be written together with the ledger",
      "Contribute to a list outside `status`.",
    );
  const share = {
    path,
    wanted: cleaned(entries, target, path, `${at}.entries`, context),
    former: cleaned(formerEntries, target, path, `${at}.formerEntries`, context),
  };
  for (const identity of identitiesOf(target, at, around)) {
    if (valueAt(wanted.byIdentity.get(identity)?.manifest, path) !== undefined) {
      fail(
        describe(identity),
        `its own manifest sets ${formatPath(path)} too`,
        "Put the entries in the manifest, or take the list out of it.",
      );
    }
    const earlier = targets.get(identity);
    const shares = earlier?.shares ?? [];
    const twin = shares.findIndex((each) => equal(each.path, path));
    if (twin < 0) shares.push(share);
    else shares[twin] = combined(shares[twin] as ListShare, share);
    const kind = context.view.catalog.defined(target.apiVersion, target.kind);
    if (kind !== undefined && hasRivalEntries(shares.at(twin)?.wanted ?? [], schemaAt(kind, path))) {
      const fault = {
        field: "entries",
        cause: "two entries have one key, and other values",
        remedy: "Keep one of the two.",
      };
      context.errors.push({ code: "conflict", at: [at], object: describe(identity), ...fault });
    }
    targets.set(identity, {
      ref: earlier?.ref ?? makeRef(target.apiVersion, target.kind, identity.namespace, identity.name),
      shares,
    });
  }
}

function hasRivalEntries(entries: readonly Json[], schema: Schema): boolean {
  if (!isMergedList(schema)) return false;
  return new Set(entries.map((entry) => itemKey(schema, entry))).size < new Set(entries.map(canonical)).size;
}

/** In an order that does not depend on which came first. */
function combined(left: ListShare, right: ListShare): ListShare {
  const entries = [...left.wanted, ...right.wanted].toSorted((a, b) => compareText(canonical(a), canonical(b)));
  return { path: left.path, wanted: entries, former: [...left.former, ...right.former] };
}

function cleaned(
  entries: Contribution["entries"],
  target: Contribution["target"],
  path: readonly string[],
  at: string,
  context: Context,
): readonly Json[] {
  const kind = context.view.catalog.defined(target.apiVersion, target.kind);
  const walked = tryWalk(at, undefined, () => {
    const value = new Cleaner(kind?.custom === false ? "builtin" : "custom").value(
      entries,
      kind === undefined ? ANY : schemaAt(kind, path),
    );
    return isList(value) ? value : [];
  });
  if (walked._tag === "Right") return walked.right;
  context.errors.push(...walked.left);
  return [];
}

function identitiesOf(
  target: Contribution["target"],
  at: string,
  { context, wanted, draft }: Surroundings,
): Identity[] {
  if ("name" in target && target.name !== undefined) {
    const identity = resolveRef(target, context.namespace, context);
    if (identity.namespace !== "" || context.view.catalog.versions(identity)[0]?.namespaced !== true) return [identity];
    const fault = {
      field: "target.namespace",
      cause: "it is missing, and the owner has none to lend",
      remedy: "Set it.",
    };
    context.errors.push({ code: "invalid", at: [at], object: describe(target), ...fault });
    return [];
  }
  if (!("matchLabels" in target)) return [];
  const { objects, gap, ...scope } = select(target, context);
  if (gap !== undefined)
    draft.add(
      new Task(`select:${canonical(gap.read)}`, context.owner.target, unknownProblem(context.owner.target, gap)),
    );
  const members = wanted.byIdentity
    .ofKind(scope, scope.namespace || undefined)
    .filter(({ manifest }) => hasLabels(manifest.metadata.labels, target.matchLabels));
  const chosen = new Map(
    [...objects.map(identityOf).filter((each) => !draft.isRemoved(each)), ...members].map((each) => [
      keyOf(each),
      each,
    ]),
  );
  return [...chosen.values()];
}

function planTarget(
  { ref, shares }: Target,
  key: string,
  memory: Memory,
  { context, draft }: Surroundings,
): { task?: Task; proof?: Move } {
  const { view, owner } = context;
  const identity = identityOfRef(ref);
  const writing = draft.writes.get(identity);
  const add = (work: readonly Move[] | Problem): Task =>
    draft.add(new Task(`contribute:${keyOf(identity)}`, ref, work).after(writing, "hard"));
  const seen = view.find(identity, ref.apiVersion);
  if (seen.state === "unknown" && !writing?.creates) return { task: add(unknownProblem(ref, seen)) };

  const stored = sameIdentity(identity, owner.identity)
    ? owner.object
    : seen.state === "present"
      ? seen.object
      : undefined;
  const live = writing?.creates ? writing.expected?.() : draft.isRemoved(identity) ? undefined : stored;
  const readable = view.readable(identity, ref.apiVersion);
  const kind = live === undefined ? (readable.state === "present" ? readable.kind : undefined) : view.catalog.of(live);
  const address = kind && addressOf(identity, kind);
  const why = "forget it only once the server shows none of our entries there";
  // A write of ours to the target moves its version, and its guard is proof enough.
  const proof =
    address && !writing?.moves.length && !draft.isRemoved(identity) && stored !== owner.object
      ? verifyObject(address, stored, why)
      : undefined;
  if (live === undefined || address === undefined) {
    if (shares.every(({ wanted }) => wanted.length === 0)) return { proof };
    const problem: Problem = {
      code: "reference-missing",
      target: ref,
      cause: "it is the target of a contribution, and does not exist",
      remedy: "Create it, or remove the contribution.",
    };
    return { task: add(withDeadline(context, problem, lastChanged(owner, context.manager))) };
  }
  if (memory.settled !== undefined && isSettledLike(memory.settled, { live, shares })) return { proof };
  const work = contributionMoves(
    address,
    live,
    shares.toSorted((left, right) => compareText(canonical(left.path), canonical(right.path))),
    owner,
    key,
  );
  if ("code" in work || work.length > 0) return { task: add(work) };
  memory.settled = { live, shares };
  return { proof };
}
