// A generated value is data, so it stays in its Secret although a plan does not ask for it.
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { memberOf } from "../../../diff/field-set.js";
import { applyEntry, entriesOf, fieldsOfEntry } from "../../../diff/managers.js";
import { GENERATED, KEEP, setOf } from "../../../model/format.js";
import { withValues } from "../../../model/json/edit.js";
import { canonical, NONE, objectAt, parseJson, stringAt, type Json, type Path } from "../../../model/json/json.js";
import type { ApiObject, ManagedFieldsEntry } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { lastingValues, storedValue } from "../../derive/generated.js";
import { isRetired } from "../../input/context.js";
import { targetOf, type Member } from "../../input/member.js";
import { listed } from "../../tasks/problems.js";
import type { Facts } from "../facts.js";
import { INSTALLERS } from "./handover.js";

/** The member with the stored values that its manifest lacks. */
export function withKeptValues(member: Member, facts: Facts): Member {
  const [{ manifest, stored }, { owner }] = [member, facts];
  if (
    stored === undefined ||
    member.kind !== "Secret" ||
    member.isOwner ||
    (setOf(stored) ?? owner.setId) !== owner.setId
  )
    return member;
  const wasGenerated = stored.metadata.annotations?.[GENERATED];
  const isGenerated = manifest.metadata.annotations?.[GENERATED];
  if (wasGenerated === undefined && isGenerated === undefined) return member;
  const lacks = (key: string): boolean => stringAt(manifest, "data", key) === undefined;
  const earlier = isGenerated ? inheritedKeys(stored, facts) : NONE;
  const found = [...lastingValues(stored), ...earlier.flatMap((key) => storedValue({ key }, member, stored) ?? NONE)];
  const missing = found.filter(({ key }) => lacks(key));
  const awaited = wasGenerated && isGenerated ? awaitedKeys(stored, facts).filter(lacks) : NONE;
  if (missing.length + awaited.length === 0) return member;
  const asked = objectAt(parseJson(manifest.metadata.annotations?.[GENERATED] ?? "{}"));
  const generated = canonical({ ...asked, ...Object.fromEntries(missing.map(({ key, rotate }) => [key, rotate])) });
  const values: [Path, Json | undefined][] = [
    ...missing.map(({ key, encoded }): [Path, Json] => [["data", key], encoded]),
    ...awaited.map((key): [Path, Json | undefined] => [["data", key], stringAt(stored, "data", key)]),
    [["metadata", "annotations", GENERATED], generated],
    [["metadata", "annotations", KEEP], manifest.metadata.annotations?.[KEEP] ?? stored.metadata.annotations?.[KEEP]],
  ];
  return { ...member, atRest: false, manifest: withValues(manifest, values) };
}

/** What a Secret held before its first generated value, or has from a retired manager, may be data too. */
function inheritedKeys(stored: ApiObject, facts: Facts): readonly string[] {
  const others = entriesOf(stored).filter(({ manager }) => manager !== facts.manager);
  const { left: present, right: retired } = RA.partition(({ manager }: ManagedFieldsEntry) =>
    isRetired(facts, manager),
  )(others);
  if (stored.metadata.annotations?.[GENERATED] !== undefined) return keysSetBy(retired, stored);
  // In a Secret that we have applied before, and that has only lost its annotation, others' keys stay theirs.
  const ours = applyEntry(entriesOf(stored), facts.manager);
  const theirs = ours
    ? keysSetBy(
        present.filter(({ manager = "" }) => !INSTALLERS.has(manager)),
        stored,
      )
    : NONE;
  const alsoOurs = keysSetBy([ours], stored);
  return Object.keys(objectAt(stored, "data") ?? {}).filter((key) => !theirs.includes(key) || alsoOurs.includes(key));
}

function keysSetBy(entries: readonly (ManagedFieldsEntry | undefined)[], stored: ApiObject): readonly string[] {
  return Object.keys(objectAt(stored, "data") ?? {}).filter((key) =>
    entries.some((entry) => objectAt(fieldsOfEntry(entry), "f:data", memberOf(key))),
  );
}

/** The other keys that we have applied, while `derive` may have returned before it asks for them. */
function awaitedKeys(stored: ApiObject, { derived, manager }: Facts): readonly string[] {
  if (derived.holds.values().length + derived.awaitedCalls.length === 0 && !derived.foundUnready) return NONE;
  const generated = objectAt(parseJson(stored.metadata.annotations?.[GENERATED] ?? "")) ?? {};
  return keysSetBy([applyEntry(entriesOf(stored), manager)], stored).filter((key) => !Object.hasOwn(generated, key));
}

/** Between the delete and the create of a replacement, a value that is to stay would be stored nowhere. */
export function valueAtRiskProblem(member: Member, live: ApiObject, cause: string): Problem | undefined {
  // A rotation moves the value that still works to another key.
  const staying = Object.values(objectAt(member.manifest, "data") ?? {});
  const keys = lastingValues(live)
    .filter(({ encoded }) => staying.includes(encoded))
    .map(({ key }) => key);
  if (keys.length === 0) return undefined;
  return {
    code: "immutable",
    target: targetOf(member),
    cause: `${cause}, and replacing it could lose its generated ${listed(keys)}`,
    remedy:
      "Undo the change, or put the other keys in a Secret of their own. If the value opens nothing, ask for it with `keep: false` first.",
  };
}
