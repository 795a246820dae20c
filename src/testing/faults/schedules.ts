// Random histories of an owner: its changes, and the faults in between.
import fc, { type Arbitrary } from "fast-check";
import {
  FAULTS,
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

/** Just past an hour, a day, a month, a quarter and a year, which is what things expire after. */
const HOURS = [2, 25, 32 * 24, 100 * 24, 400 * 24];

/** Any other fault has the weight 1. */
const WEIGHTS: Partial<Record<FaultName, number>> = { crash: 4, "watch-skip": 2, "watch-rewind": 4 };

function faultsByName<Spec>(specs: Arbitrary<Spec>): Partial<Record<FaultName, Arbitrary<Fault<Spec>>>> {
  const kind = <Name extends FaultName>(name: Name): { kind: Arbitrary<Name> } => ({ kind: fc.constant(name) });
  const edit = fc.constantFrom("delete", "change", "remove", "reverse", "annotate");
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
    "watch-drop": fc.record({ ...kind("watch-drop"), after: fc.nat(3) }),
    "watch-skip": fc.record({ ...kind("watch-skip"), after: fc.nat(2) }),
    "watch-rewind": fc.record({ ...kind("watch-rewind"), behind: fc.constantFrom(1, 4, 16, 16) }),
  };
}

/** One to three specs, the first of which may come back, and perhaps a deletion or a namesake after it. Default: all faults, and no events. */
export function schedules<Spec>(
  specs: Arbitrary<Spec>,
  names: readonly FaultName[] = FAULTS,
  events: readonly string[] = [],
): Arbitrary<Schedule<Spec>> {
  const byName = faultsByName(specs);
  const weighted = [
    ...names.flatMap((name) => (byName[name] ? [{ arbitrary: byName[name], weight: WEIGHTS[name] ?? 1 }] : [])),
    ...events.map((name) => ({
      arbitrary: fc.record({ kind: fc.constant("event"), name: fc.constant(name), ...anyMoment }),
      weight: 3,
    })),
  ];
  const passes: Arbitrary<Fault<Spec>[][]> =
    weighted.length === 0
      ? fc.constant([])
      : fc.array(fc.array(fc.oneof(...weighted), { minLength: 1, maxLength: 3 }), { maxLength: 2 });
  // Shrinking leads to rounds that recover, which are the easiest to read.
  const round = <C>(change: Arbitrary<C>) => fc.record({ change, passes, recovers: fc.constantFrom(true, false) });
  const respec = specs.map((spec) => ({ spec }));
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
