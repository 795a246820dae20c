// Random histories of an owner: its changes, and the faults in between.
import fc, { type Arbitrary } from "fast-check";
import { CONNECTION_FAULTS } from "./connection.js";
import {
  FAULTS,
  isEditable,
  type Deletion,
  type Fault,
  type FaultName,
  type Moment,
  type OwnerChange,
  type Schedule,
  type Round,
} from "./fault.js";

/** Most passes are short, so early moments are the likeliest to come. */
const index = fc.oneof({ arbitrary: fc.nat(4), weight: 3 }, { arbitrary: fc.nat(24), weight: 1 });
const write = { on: fc.constant<Moment["on"]>("write"), at: index };
const anyMoment = { on: fc.constantFrom<Moment["on"]>("write", "write", "read"), at: index };
/** Half of these come before the pass has read anything, so the reconciler can know of them. */
const earlyMoment = { on: fc.constantFrom<Moment["on"]>("read", "write"), at: fc.constantFrom(0, 0, 0, 1, 3, 8) };

/** Just past an hour, a day, a month, a quarter and a year, which is what things expire after. */
const HOURS = [2, 25, 32 * 24, 100 * 24, 400 * 24];

/** Any other fault has the weight 1. */
const WEIGHTS: Partial<Record<FaultName, number>> = {
  crash: 4,
  "watch-skip": 2,
  "watch-rewind": 4,
  meddling: 22,
  delay: 4,
  "frequent-passes": 8,
};

function faultsByName<Spec>(specs: Arbitrary<Spec>): Partial<Record<FaultName, Arbitrary<Fault<Spec>>>> {
  const kind = <Name extends FaultName>(name: Name): { kind: Arbitrary<Name> } => ({ kind: fc.constant(name) });
  const edit = fc.constantFrom("delete", "change", "remove", "reverse", "annotate");
  const act = fc.constantFrom(
    "scale",
    "scale",
    "restart",
    "expand",
    "label",
    "evict",
    "delete",
    "orphan",
    "keep",
    "share",
    "inject",
    "wipe",
  );
  return {
    crash: fc.record({ ...kind("crash"), ...write }),
    "lost-reply": fc.record({ ...kind("lost-reply"), ...write }),
    duplicate: fc.record({ ...kind("duplicate"), ...write }),
    forbidden: fc.record({ ...kind("forbidden"), ...anyMoment }),
    throttled: fc.record({ ...kind("throttled"), ...anyMoment }),
    "server-error": fc.record({ ...kind("server-error"), ...anyMoment }),
    "lying-proxy": fc.record({
      ...kind("lying-proxy"),
      on: fc.constantFrom<Moment["on"]>("read", "write"),
      at: fc.nat(12),
    }),
    "late-delivery": fc.record({ ...kind("late-delivery"), ...write }),
    "foreign-finalizer": fc.record({ ...kind("foreign-finalizer"), ...anyMoment, object: fc.nat(11) }),
    restore: fc.record({ ...kind("restore"), elsewhere: fc.boolean() }),
    "lagging-reads": fc.record({ ...kind("lagging-reads"), behind: index, catchesUp: fc.boolean() }),
    "lagging-cache": fc.record({ ...kind("lagging-cache"), behind: index }),
    "stale-owner": fc.record(kind("stale-owner")),
    reorder: fc.record({ ...kind("reorder"), choices: fc.array(fc.nat(5), { minLength: 1, maxLength: 12 }) }),
    "slow-controllers": fc.record(kind("slow-controllers")),
    drift: fc.record({ ...kind("drift"), ...anyMoment, edit, object: fc.nat(11), field: fc.nat(11) }),
    "look-alike": fc.record({ ...kind("look-alike"), ...anyMoment, object: fc.nat(11) }),
    "spec-change": fc.record({ ...kind("spec-change"), ...anyMoment }),
    "second-owner": fc.record({ ...kind("second-owner"), ...anyMoment, spec: specs, leaves: fc.boolean() }),
    "time-passes": fc.record({ ...kind("time-passes"), ...anyMoment, hours: fc.constantFrom(...HOURS) }),
    "pod-failure": fc.record({ ...kind("pod-failure"), ...anyMoment, object: fc.nat(11) }),
    "job-failure": fc.record({ ...kind("job-failure"), ...write, object: fc.nat(3) }),
    meddling: fc.record({ ...kind("meddling"), ...earlyMoment, act, object: fc.nat(11) }),
    delay: fc.record({ ...kind("delay"), ...anyMoment, seconds: fc.constantFrom(2, 6, 20, 40) }),
    "frequent-passes": fc.record(kind("frequent-passes")),
    "watch-drop": fc.record({ ...kind("watch-drop"), after: fc.nat(3) }),
    "watch-skip": fc.record({ ...kind("watch-skip"), after: fc.nat(2) }),
    ...Object.fromEntries(CONNECTION_FAULTS.map((name) => [name, fc.record({ ...kind(name), after: fc.nat(3) })])),
    "watch-rewind": fc.record({ ...kind("watch-rewind"), behind: fc.constantFrom(1, 4, 16, 16) }),
  };
}

type RoundOf<Spec> = <Change>(change: Arbitrary<Change>) => Arbitrary<Omit<Round<Spec>, "change"> & { change: Change }>;

/** The faults of each of up to two passes. */
export function faultyPasses<Spec>(
  specs: Arbitrary<Spec>,
  names: readonly FaultName[],
  events: readonly string[],
): Arbitrary<Fault<Spec>[][]> {
  const byName = faultsByName(specs);
  const weighted = [
    ...names.flatMap((name) => (byName[name] ? [{ arbitrary: byName[name], weight: WEIGHTS[name] ?? 1 }] : [])),
    ...events.map((name) => ({
      arbitrary: fc.record({ kind: fc.constant("event"), name: fc.constant(name), ...anyMoment }),
      weight: 3,
    })),
  ];
  if (weighted.length === 0) return fc.constant([]);
  return fc.array(fc.array(fc.oneof(...weighted), { minLength: 1, maxLength: 3 }), { maxLength: 2 });
}

/** One to three specs, the first of which may come back, and perhaps a deletion or a namesake after it. Default: all faults, and no events. */
export function schedules<Spec>(
  specs: Arbitrary<Spec>,
  names: readonly FaultName[] = FAULTS,
  events: readonly string[] = [],
): Arbitrary<Schedule<Spec>> {
  const passes = faultyPasses(specs, names, events);
  // Shrinking leads to rounds that recover, which are the easiest to read.
  const round: RoundOf<Spec> = (change) => fc.record({ change, passes, recovers: fc.constantFrom(true, false) });
  const respec = specs.map((spec) => ({ spec }));
  if (names.includes("owner-orphaned") || names.includes("namespace-deleted") || isEditable(specs))
    return eventfulLives(specs, names, round);
  const endings: ("back" | OwnerChange<Spec>)[] = names.includes("owner-deleted")
    ? ["back", { deletion: "Background" }, { deletion: "Foreground" }]
    : ["back"];

  const life = fc
    .tuple(
      fc.array(round(respec), { minLength: 1, maxLength: 3 }),
      fc.option(round(fc.constantFrom(...endings)), { freq: 2 }),
    )
    .map(([rounds, last]): Schedule<Spec> => {
      const change = last?.change === "back" ? rounds.at(-2)?.change : last?.change;
      return last === null || change === undefined ? rounds : [...rounds, { ...last, change }];
    });
  if (!names.includes("owner-recreated")) return life;
  const deletion: Round<Spec> = { change: { deletion: "Background" }, passes: [], recovers: true };
  const recreated = fc
    .tuple(round(respec), round(respec))
    .map(([first, again]) => [{ ...first, recovers: true }, deletion, again]);
  return fc.oneof({ arbitrary: life, weight: 2 }, { arbitrary: recreated, weight: 1 });
}

export function deletionsAmong(names: readonly FaultName[]): Deletion[] {
  return [
    ...(names.includes("owner-deleted") ? (["Background", "Foreground"] as const) : []),
    ...(names.includes("owner-orphaned") ? (["Orphan"] as const) : []),
    ...(names.includes("namespace-deleted") ? (["Namespace"] as const) : []),
  ];
}

/** Only a namesake can follow a deletion, and it needs its namespace. */
export function canFollow<Spec>(
  last: OwnerChange<Spec>,
  next: OwnerChange<Spec>,
  names: readonly FaultName[],
): boolean {
  return "spec" in last || ("spec" in next && names.includes("owner-recreated") && last.deletion !== "Namespace");
}

/** A spec and up to four changes. Any of them may delete the owner, and the spec after that creates it again. */
function eventfulLives<Spec>(
  specs: Arbitrary<Spec>,
  names: readonly FaultName[],
  round: RoundOf<Spec>,
): Arbitrary<Schedule<Spec>> {
  type Step = (earlier: readonly [Spec, ...Spec[]]) => OwnerChange<Spec>;
  const unrelated = specs.map((spec): Step => () => ({ spec }));
  const edited = isEditable(specs) ? specs.edits.map((edit): Step => ([last]) => ({ spec: edit(last) })) : unrelated;
  const back: Step = ([last, before = last]) => ({ spec: before });
  const step = fc.oneof(
    { arbitrary: edited, weight: 12 },
    { arbitrary: fc.constant(back), weight: 2 },
    { arbitrary: unrelated, weight: 1 },
    ...deletionsAmong(names).map((deletion) => ({ arbitrary: fc.constant<Step>(() => ({ deletion })), weight: 2 })),
  );
  return fc.tuple(round(specs), fc.array(round(step), { minLength: 1, maxLength: 4 })).map(([first, later]) => {
    const rounds: Round<Spec>[] = [{ ...first, change: { spec: first.change } }];
    let earlier: readonly [Spec, ...Spec[]] = [first.change];
    for (const each of later) {
      const change = each.change(earlier);
      if (!canFollow(rounds.at(-1)?.change ?? change, change, names)) break;
      if ("spec" in change) earlier = [change.spec, ...earlier];
      // A namesake can be created only once the owner is gone.
      rounds.push({ ...each, change, recovers: each.recovers || "deletion" in change });
    }
    return rounds;
  });
}
