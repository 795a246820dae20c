// Whose an existing object is.
import { isLeft, left, right, type Either } from "fp-ts/lib/Either.js";
import { entriesOf, isOn, ownsMetadata } from "../../../diff/managers.js";
import { ADOPT, DIGEST, GENERATED, OWNER, PART_OF, setIdOf, setOf } from "../../../model/format.js";
import { objectAt, parseJson, stringAt } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { readRecords } from "../../../model/records.js";
import { describe, groupOf, parseKey, refOf, type Identity } from "../../../model/ref.js";
import { GENERATED_PLACE } from "../../derive/derive.js";
import { choice } from "../../input/choices.js";
import { isRetired, type Context } from "../../input/context.js";
import type { Member } from "../../input/member.js";
import { wasOurs } from "../../input/was-ours.js";
import { listed } from "../../tasks/problems.js";

/** The owner of the set whose label an object carries, if the object names it. */
export function holderOf(object: ApiObject): Identity | undefined {
  const { namespace = "", annotations, ownerReferences = [] } = object.metadata;
  const referenced = ownerReferences.flatMap(({ apiVersion, kind, name }) =>
    [namespace, ""].map((place) => ({ group: groupOf(apiVersion), kind, namespace: place, name })),
  );
  const id = setOf(object);
  return [parseKey(annotations?.[OWNER] ?? ""), ...referenced].find((identity) => identity && setIdOf(identity) === id);
}

/** Only our own apply proves membership. Controllers copy labels, as from a Service to its Endpoints. */
export function isProvenMember(live: ApiObject, context: Context): boolean {
  return entriesOf(live).some(
    (entry) =>
      entry.operation === "Apply" &&
      (entry.manager === context.manager || isRetired(context, entry.manager)) &&
      ownsMetadata(entry, "labels", PART_OF),
  );
}

/** An object is ours already, or may be adopted, or is somebody else's. */
export type Standing = Either<Problem, "ours" | "adopt">;

export function standingOf(member: Member, live: ApiObject, context: Context): Standing {
  const set = setOf(live);
  if (set === context.owner.setId) return right("ours");
  const mayAdopt = choice(member.manifest, ADOPT) ?? context.policy.adopt === true;
  const target = refOf(live);
  if (set !== undefined) {
    const holder = holderOf(live);
    const loss = howAbandoned(live, holder, context);
    const isControlled = live.metadata.ownerReferences?.some(
      ({ uid, controller }) => controller && uid === context.owner.uid,
    );
    const abandoned = loss !== undefined;
    if (abandoned && (mayAdopt || isControlled)) return right("adopt");
    const cause = `it belongs to ${holder === undefined ? `the set ${set}` : describe(holder)}${loss ?? ""}`;
    const handOver = `Let that owner drop it first. If it is annotated kubeplan/keep: "true" by then, it stays, and can be adopted.`;
    return left({ code: "other-set", target, cause, remedy: abandoned ? ADOPT_IT : handOver });
  }
  if (wasOurs(live, context)) return right("ours");
  if (mayAdopt) return right("adopt");
  const lacking = listed(keysToSupply(member, live));
  const cause = `it exists already, and ${heldBy(live)}${lacking && `. It has no value for ${lacking}`}`;
  const supply = lacking && "To supply its values yourself, add that key. ";
  const adopt =
    member.place === GENERATED_PLACE ? "To take it over, list a manifest for it, and allow adoption." : ADOPT_IT;
  return left({ code: "not-ours", target, cause, remedy: `${supply}${adopt} Or use another name.` });
}

/** A Secret that has every key which `live.generated` asks for is used as it is. */
function keysToSupply({ manifest }: Member, live: ApiObject): string[] {
  const asked = Object.keys(objectAt(parseJson(manifest.metadata.annotations?.[GENERATED] ?? "{}")) ?? {});
  return asked.filter((key) => !stringAt(live, "data", key));
}

/** Why no owner will ever hand the object over, if none will. */
function howAbandoned(live: ApiObject, holder: Identity | undefined, { view }: Context): string | undefined {
  const { annotations, namespace = "" } = live.metadata;
  // Each of our members names its owner. A copy in another namespace names one whose set has another id.
  if (holder === undefined) return annotations?.[DIGEST] === undefined ? undefined : ", whose owner is not here";
  const seen = annotations?.[OWNER] === undefined ? undefined : view.find(holder);
  if (seen?.state !== "present") return seen?.state === "absent" ? ", which is gone" : undefined;
  const records = readRecords(seen.object);
  const isCovered = isLeft(records) || ["", holder.namespace, ...records.right.namespaces].includes(namespace);
  return isCovered ? undefined : ", which has no members in this namespace";
}

const ADOPT_IT = 'To take it over, set `policy.adopt`, or annotate its manifest kubeplan/adopt: "true".';

function heldBy(live: ApiObject): string {
  const { ownerReferences, annotations } = live.metadata;
  const controller = ownerReferences?.find((reference) => reference.controller === true);
  if (controller !== undefined) return `is controlled by ${describe(controller)}`;
  const released = parseKey(annotations?.[OWNER] ?? "");
  if (released !== undefined) return `was released by ${describe(released)}`;
  const managers = new Set(entriesOf(live).flatMap((entry) => (isOn(entry, undefined) ? (entry.manager ?? []) : [])));
  const release = annotations?.["meta.helm.sh/release-name"];
  if (release !== undefined) return `belongs to the helm release ${release}`;
  return managers.size === 0 ? "nothing says that it is ours" : `is managed by ${[...managers].toSorted().join(", ")}`;
}
