import { NONE } from "../../model/json/json.js";
import { isTerminating } from "../../model/object.js";
import type { Identity } from "../../model/ref.js";
import type { Store } from "../../snapshot/store.js";
import type { Shortcut } from "../derive/wanted.js";
import { anchorManifest } from "../input/finalize.js";
import type { Member, Wanted, Resting } from "../input/member.js";
import { collectWanted } from "../input/wanted.js";
// The wanted objects of a plan that decides only the members that are awake.
import { goesAlike, staysAsleep, tallyOf, wantsTheSame, type Baseline, type Sleeper } from "./baseline.js";

/** The sleepers that need deciding. Those that did `before` may have gone back to rest. */
export function woken(
  baseline: Baseline,
  before: readonly Sleeper[],
  store: Store,
  edited: readonly Identity[] | undefined,
): readonly Sleeper[] {
  const { sleepers, referrers } = baseline;
  const touchedBy = (identity: Identity): readonly Sleeper[] => {
    const sleeper = sleepers.get(identity);
    if (sleeper !== undefined) return [sleeper];
    const object = referrers.has(identity) ? store.get(identity) : undefined;
    return object === undefined || isTerminating(object) ? (referrers.get(identity) ?? NONE) : NONE;
  };
  const suspects = edited === undefined ? sleepers.values() : [...new Set([...before, ...edited.flatMap(touchedBy)])];
  return suspects.filter((sleeper) => !staysAsleep(sleeper, store, baseline));
}

export function onlyAwake(baseline: Baseline, awake: readonly Sleeper[]): Shortcut {
  return (derived, context) => {
    if (!wantsTheSame(baseline, derived, context)) return undefined;
    const given = [
      ...baseline.restless,
      ...anchorManifest(context),
      ...awake.flatMap(({ member }) => member.given ?? NONE),
    ];
    const wanted = collectWanted(given, context);
    const { members, sleepers, tally, types } = baseline;
    const current = (member: Member): Member => {
      const decided = wanted.byIdentity.get(member);
      const stored = decided ? undefined : context.view.held(member);
      return decided ?? (stored === member.stored ? member : { ...member, stored });
    };
    const byIdentity: Wanted["byIdentity"] = {
      has: (identity) => members.has(identity),
      get: (identity) => {
        const member = members.get(identity);
        return member && current(member);
      },
      ofKind: (groupKind, namespace) => members.ofKind(groupKind, namespace).map(current),
      values: () => members.values().map(current),
    };
    const gone = tallyOf(awake);
    const remaining = (field: "kinds" | "namespaces"): string[] =>
      [...tally[field]].flatMap(([key, count]) => (count > (gone[field].get(key) ?? 0) ? key : NONE));
    const isAlike = wanted.all.every(
      (member) => member.isOwner || goesAlike(members.get(member) ?? member, member.stored, context),
    );
    const resting: Resting = {
      count: baseline.count - awake.length,
      members: () =>
        sleepers.values().flatMap(({ member }) => (wanted.byIdentity.has(member) ? NONE : current(member))),
      earlier: members,
      types,
      kinds: remaining("kinds"),
      namespaces: remaining("namespaces"),
      needsTeardown: tally.needTeardown > gone.needTeardown,
      needsOrderedTeardown: isAlike ? baseline.needsOrderedTeardown : undefined,
    };
    return { ...wanted, byIdentity, resting };
  };
}
