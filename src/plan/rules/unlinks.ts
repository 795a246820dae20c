// An object that is kept, or whose owner has `finalize`, must have no ownerReference to the owner, or garbage collection
// could delete it. A patch of its own removes the reference, since the object's update or release may have to wait.
import { right } from "fp-ts/lib/Either.js";
import { GENERATED, KEEP, OWNER, setOf } from "../../model/format.js";
import { NONE, valueAt } from "../../model/json/json.js";
import { isTerminating, type ApiObject, type OwnerReference } from "../../model/object.js";
import { identityOf, keyOf, sameIdentity } from "../../model/ref.js";
import { lastingValues } from "../derive/generated.js";
import { leaveData, mayHoldData, mountedClaims } from "../derive/lasting-data.js";
import { keepChoice } from "../input/choices.js";
import { isKept } from "../input/keep.js";
import { canReferToOwner, namesOwner } from "../input/marks.js";
import type { Member } from "../input/member.js";
import { resolveOwnerReference } from "../input/refs.js";
import { combine, edge, result } from "../tasks/result.js";
import { addressOf, patchStep } from "../tasks/steps.js";
import { newTask, type Task } from "../tasks/task.js";
import type { Facts, MemberRule, SetRule } from "./facts.js";

export const unlinks: MemberRule = (member, facts) => {
  const { stored: live, manifest } = member;
  const { owner } = facts;
  if (live === undefined || member.isOwner) return result();
  if (hasUnaskedValues(member, live) && setOf(live) === owner.setId && opensLastingData(live, facts)) {
    const unlink = unlinking(live, { reference: true, mark: true }, facts);
    // The update was planned without the mark, so it would put the reference back.
    return result({ tasks: [unlink], edges: edge(unlink, facts.writes.get(member), "order-only") });
  }
  if (member.atRest && live.metadata.annotations?.[OWNER] === undefined) return result();
  if (canReferToOwner(member, facts) && !isKept(member, manifest, live, facts)) return result();
  const isToOwner = (declared: OwnerReference): boolean =>
    sameIdentity(resolveOwnerReference(declared, member.namespace, facts), owner.identity);
  const isDeclared = member.held === undefined && manifest.metadata.ownerReferences?.some(isToOwner) === true;
  const write = facts.writes.get(member);
  const reference = !isDeclared && namesOwner(live, facts);
  // A teardown goes by the live object alone.
  const mark = write !== undefined && keepChoice(manifest) === true && keepChoice(live) !== true;
  if (!(reference || mark) || isTerminating(live) || (write?.live === undefined && setOf(live) !== owner.setId))
    return result();
  const unlink = unlinking(live, { reference, mark }, facts);
  return result({ tasks: [unlink], edges: edge(write, unlink, "order-only") });
};

export const unlinksOfReleased: SetRule = (facts) =>
  combine(
    (isTerminating(facts.owner.object) ? NONE : facts.removals).flatMap((release) => {
      const { live } = release;
      if (release.purpose !== "keep" || release.problem !== undefined) return NONE;
      const mark = opensLastingData(live, facts);
      if (!mark && !(keepChoice(live) === true && namesOwner(live, facts))) return NONE;
      const unlink = unlinking(live, { reference: true, mark }, facts);
      return result({ tasks: [unlink], edges: edge(release, unlink, "order-only") });
    }),
  );

/** Data that outlives the owner is made only once the values that may open it do so too. */
export const valuesKeptFirst: SetRule = ({ earlier, written }) => {
  const marks = earlier.tasks.filter((task) => isUnlinking(task) && lastingValues(task.live).length > 0);
  const makers = (marks.length === 0 ? NONE : written).filter(
    ({ member: { manifest } }) => mayHoldData(manifest) || mountedClaims(manifest).length > 0,
  );
  return result({ edges: makers.flatMap((task) => marks.flatMap((mark) => edge(task, mark, "soft"))) });
};

export function isUnlinking({ id, steps: [step] }: Task): boolean {
  return step?.action === "patch" && step.purpose === "clear" && id.endsWith("/owner");
}

/** The manifest of a Secret says to keep it only while `derive` asks for its values. */
function hasUnaskedValues({ kind, manifest, held }: Member, live: ApiObject): boolean {
  if (kind !== "Secret" || live.metadata.annotations?.[GENERATED] === undefined) return false;
  const isAsked = held === undefined && manifest.metadata.annotations?.[GENERATED] !== undefined;
  return (
    !isAsked &&
    keepChoice(manifest) === undefined &&
    lastingValues(live).some(({ key }) => held || valueAt(manifest, ["data", key]) === undefined)
  );
}

function opensLastingData(secret: ApiObject, facts: Facts): boolean {
  if (lastingValues(secret).length === 0 || keepChoice(secret) !== undefined || isTerminating(secret)) return false;
  const kept = facts.removals.flatMap(({ purpose, live }) => (purpose === "keep" ? live : NONE));
  return leaveData([...facts.wanted.values().map(({ manifest }) => manifest), ...kept], facts);
}

interface Edits {
  /** Whether to remove the reference to the owner. */
  readonly reference: boolean;
  /** Whether to annotate the object as kept. */
  readonly mark: boolean;
}

export function unlinking(live: ApiObject, { reference, mark }: Edits, { owner, view }: Facts): Task {
  const metadata = {
    ...(reference && { ownerReferences: live.metadata.ownerReferences?.filter(({ uid }) => uid !== owner.uid) }),
    annotations: { ...(reference && { [OWNER]: owner.key }), ...(mark && { [KEEP]: "true" }) },
  };
  const identity = identityOf(live);
  const address = { ...addressOf(identity, view.catalog.of(live)), key: `${keyOf(identity)}/owner` };
  const step = patchStep("clear", address, live, {
    body: { metadata },
    changes: [],
    reason: "it must not go with the owner",
  });
  return newTask("contribute", address, right([step]), live);
}
