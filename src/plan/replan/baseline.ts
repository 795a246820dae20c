// Cache: what one full plan found out about the members, so that later plans can leave most of them out.
import { extended } from "../../model/json/copy.js";
import { type Json, NONE, canonical } from "../../model/json/json.js";
import { IdentityMap, type ReadonlyIdentityMap } from "../../model/identity-map.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import { isRight } from "fp-ts/lib/Either.js";
import { type Placed, tryWalk } from "../../model/decode/read-objects.js";
import { toWire } from "../../model/decode/wire.js";
import type { PlanOptions } from "../../model/desired.js";
import { RUN_ONCE, setOf } from "../../model/format.js";
import { CRD } from "../../model/kinds/custom.js";
import type { Kind } from "../../model/kinds/kind.js";
import { ANY } from "../../model/kinds/schema.js";
import { groupBy } from "../../model/order.js";
import { type Identity, formatGroupKind, keyOf, sameIdentity } from "../../model/ref.js";
import { areSame } from "../../snapshot/recording.js";
import type { Knowledge } from "../../snapshot/snapshot.js";
import type { Store } from "../../snapshot/store.js";
import type { Asked } from "../../snapshot/view.js";
import { type SetMarks, marksOfSet, isAtRest } from "../input/at-rest.js";
import { judgeReadiness } from "../input/callbacks.js";
import { type CheckedInput, definitionsAmong } from "../input/check.js";
import { choice } from "../input/choices.js";
import type { Context } from "../input/context.js";
import type { Derived } from "../input/derived.js";
import { isAnchor } from "../input/finalize.js";
import { isKept } from "../input/keep.js";
import type { Member } from "../input/member.js";
import { mayHaveByProducts } from "../references/by-products.js";
import type { Facts, Decision } from "../rules/facts.js";
import { expires } from "../rules/job-reruns.js";
import { needsOrderedTeardown } from "../rules/removals/order.js";

/** A member that needed no write, whose references were all met, and that no rule has anything else to say about. */
export interface Sleeper {
  readonly member: Member;
  readonly needsTeardown: boolean;
  /** What it refers to that is not wanted. */
  readonly outside: readonly Identity[];
}

export interface Baseline extends Pick<Knowledge, "kinds" | "discovered"> {
  /** Without its view, which would keep a whole snapshot alive. */
  readonly context: Context;
  readonly marks: SetMarks;
  /** Whether a member has to be ready in order to rest. */
  readonly judgesReadiness: boolean;
  readonly definitions: readonly ApiObject[];
  /** What `derive` returned, as text. */
  readonly derived: string;
  readonly members: ReadonlyIdentityMap<Member>;
  readonly types: readonly Kind[];
  readonly sleepers: ReadonlyIdentityMap<Sleeper>;
  readonly count: number;
  /** The sleepers that refer to each object outside the wanted ones. */
  readonly referrers: ReadonlyIdentityMap<readonly Sleeper[]>;
  /** The manifests of all other members. */
  readonly restless: readonly Placed[];
  readonly tally: Tally;
  readonly needsOrderedTeardown: boolean;
  /** The questions of that plan, but for those about members. */
  readonly questions: readonly Asked[];
}

/** How many sleepers have each kind and each namespace, and how many need the owner's finalizer. */
export interface Tally {
  readonly kinds: ReadonlyMap<string, number>;
  readonly namespaces: ReadonlyMap<string, number>;
  readonly needTeardown: number;
}

export function tallyOf(sleepers: readonly Sleeper[]): Tally {
  const counts = (keyOf: (member: Member) => string): ReadonlyMap<string, number> =>
    new Map([...groupBy(sleepers, ({ member }) => keyOf(member))].map(([key, { length }]) => [key, length]));
  const needTeardown = sleepers.filter(({ needsTeardown }) => needsTeardown).length;
  return { kinds: counts(formatGroupKind), namespaces: counts(({ namespace }) => namespace), needTeardown };
}

/** Nothing where the set of wanted objects is itself in doubt. */
export function baselineOf(
  facts: Facts,
  checked: CheckedInput,
  knowledge: Knowledge,
  judgesReadiness: boolean,
): Baseline | undefined {
  const { wanted, derived, owner, view, decisions } = facts;
  const isUnsettled =
    wanted.all.some(({ type }) => view.catalog.defined(type.apiVersion, type.kind) === undefined) ||
    definitionsAmong(derived.manifests).length > 0;
  const text = textOf(derived);
  if (isUnsettled || text === undefined || !owner.exists || isTerminating(owner.object)) return undefined;
  const sleepers = decisions.flatMap((decision) => asSleeper(decision, facts, judgesReadiness) ?? NONE);
  const referrers = new IdentityMap<readonly Sleeper[]>();
  const uses = sleepers.flatMap((sleeper) => sleeper.outside.map((used) => ({ used, sleeper })));
  for (const all of groupBy(uses, ({ used }) => keyOf(used)).values())
    referrers.set(
      all[0].used,
      all.map(({ sleeper }) => sleeper),
    );
  const resting = new Set(sleepers.map(({ member }) => member.given));
  const { desired, manager, policy, options, namespace } = facts;
  return {
    kinds: knowledge.kinds,
    discovered: knowledge.discovered,
    context: extended({} as Context, { desired, manager, policy, options: planningOptions(options), owner, namespace }),
    marks: marksOfSet(facts),
    judgesReadiness,
    definitions: knowledge.store.ofKind(CRD),
    derived: text,
    members: wanted.byIdentity,
    types: [...new Set(wanted.all.map(({ type }) => type))],
    sleepers: IdentityMap.of(sleepers, ({ member }) => member),
    count: sleepers.length,
    referrers,
    restless: [...checked.manifests, ...derived.manifests].filter((each) => !resting.has(each)),
    tally: tallyOf(sleepers),
    needsOrderedTeardown: needsOrderedTeardown(facts),
    questions: view.questions.filter((each) => each.name === "" || !wanted.byIdentity.has(each)),
  };
}

/** A copy, since `derive` may return dates, or change an object that it returned before. Nothing unless it is complete. */
function textOf({ unknown, holds, manifests }: Derived): string | undefined {
  if (unknown !== undefined || holds.values().length > 0) return undefined;
  const text = tryWalk("derive", undefined, () => canonical(toWire(manifests, ANY) as Json));
  return isRight(text) ? text.right : undefined;
}

const planningOptions = ({ dependencies, byProducts, readiness }: PlanOptions): PlanOptions => ({
  dependencies,
  byProducts,
  readiness,
});

export function asSleeper(
  { member, references, task, needsTeardown }: Decision,
  facts: Facts,
  judgesReadiness: boolean,
): Sleeper | undefined {
  const { wanted, owner, view, stamps } = facts;
  const isSpecial =
    stamps.get(member) ||
    choice(member.manifest, RUN_ONCE) ||
    expires(member) ||
    mayHaveByProducts(member, facts) ||
    isAnchor(member, facts);
  if (!member.atRest || task !== undefined || isSpecial) return undefined;
  if (judgesReadiness && !isReady(member.stored as ApiObject, facts)) return undefined;
  const others = references.filter((each) => !wanted.byIdentity.has(each) && !sameIdentity(each, owner.identity));
  const outside = others.filter(({ relation }) => relation.whenAbsent !== "ignore");
  // Without a definition, a kind's scope is guessed from whichever of its objects are there.
  const isSure =
    others.every((each) => view.catalog.versions(each).length > 0) && outside.every((each) => stands(view.held(each)));
  return isSure ? { member, needsTeardown, outside } : undefined;
}

const stands = (object: ApiObject | undefined): boolean => object !== undefined && !isTerminating(object);

function isReady(object: ApiObject, context: Context): boolean {
  const judged = judgeReadiness(object, context);
  return isRight(judged) && judged.right.state === "current";
}

/** Whether it would be a sleeper again, and the same one, if the full plan were made from this store. */
export function staysAsleep(
  { member, outside }: Sleeper,
  store: Store,
  { context, marks, judgesReadiness }: Baseline,
): boolean {
  const live = store.get(member);
  if (live === undefined || !outside.every((each) => stands(store.get(each)))) return false;
  if (live === member.stored) return true;
  const { group, kind, namespace, name, type, manifest } = member;
  return (
    isAtRest(manifest, { group, kind, namespace, name, type, live }, marks, context) &&
    goesAlike(member, live, context) &&
    (!judgesReadiness || isReady(live, context))
  );
}

/** Whether the owner's teardown would treat `live` as it would the member's earlier state. */
export function goesAlike(member: Member, live: ApiObject | undefined, context: Context): boolean {
  const hasFinalizer = (object: ApiObject | undefined): boolean => Boolean(object?.metadata.finalizers?.length);
  const { manifest, stored } = member;
  const isMember = (object: ApiObject | undefined): boolean =>
    object === undefined || setOf(object) === context.owner.setId;
  return (
    [live, stored].every(isMember) &&
    hasFinalizer(live ?? manifest) === hasFinalizer(stored ?? manifest) &&
    isKept(member, manifest, live, context) === isKept(member, manifest, stored, context)
  );
}

/** What the baseline rests on besides its members and the owner. `edited` narrows down where the store may differ. */
export function stillApplies(
  baseline: Baseline,
  knowledge: Knowledge,
  { options }: CheckedInput,
  edited: readonly Identity[] | undefined,
): boolean {
  const earlier = baseline.context.options;
  return (
    areSame(baseline.kinds, knowledge.kinds) &&
    areSame(baseline.discovered, knowledge.discovered) &&
    areSame(earlier.dependencies, options.dependencies) &&
    areSame(earlier.byProducts, options.byProducts) &&
    areSame(earlier.readiness, options.readiness) &&
    (edited?.every(({ kind }) => kind !== CRD.kind) || areSame(baseline.definitions, knowledge.store.ofKind(CRD)))
  );
}

/** Whether the same objects are wanted, for the same owner. */
export function wantsTheSame(baseline: Baseline, derived: Derived, { owner }: Context): boolean {
  const earlier = baseline.context.owner;
  const isSameOwner =
    owner.exists &&
    owner.object.metadata.uid === earlier.object.metadata.uid &&
    owner.key === earlier.key &&
    owner.kind.plural === earlier.kind.plural;
  return isSameOwner && textOf(derived) === baseline.derived;
}
