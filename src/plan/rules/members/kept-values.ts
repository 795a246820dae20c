// A generated value is data, so it stays in its Secret although a plan does not ask for it.
import { GENERATED, KEEP, setOf } from "../../../model/format.js";
import { withValues } from "../../../model/json/edit.js";
import { canonical, objectAt, parseJson, stringAt, type Json, type Path } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { lastingValues } from "../../derive/generated.js";
import type { Context } from "../../input/context.js";
import { targetOf, type Member } from "../../input/member.js";
import { listed } from "../../tasks/problems.js";

/** The member with the stored values that its manifest lacks. */
export function withKeptValues(member: Member, { owner }: Context): Member {
  const { manifest, stored } = member;
  if (
    stored === undefined ||
    member.kind !== "Secret" ||
    member.isOwner ||
    (setOf(stored) ?? owner.setId) !== owner.setId
  )
    return member;
  const missing = lastingValues(stored).filter(({ key }) => stringAt(manifest, "data", key) === undefined);
  if (missing.length === 0) return member;
  const asked = objectAt(parseJson(manifest.metadata.annotations?.[GENERATED] ?? "{}"));
  const generated = canonical({ ...asked, ...Object.fromEntries(missing.map(({ key, rotate }) => [key, rotate])) });
  const values: [Path, Json | undefined][] = [
    ...missing.map(({ key, encoded }): [Path, Json] => [["data", key], encoded]),
    [["metadata", "annotations", GENERATED], generated],
    [["metadata", "annotations", KEEP], manifest.metadata.annotations?.[KEEP] ?? stored.metadata.annotations?.[KEEP]],
  ];
  return { ...member, atRest: false, manifest: withValues(manifest, values) };
}

/** Between the delete and the create of a replacement, a value that is to stay would be stored nowhere. */
export function valueAtRiskProblem(member: Member, live: ApiObject, cause: string): Problem | undefined {
  const keys = lastingValues(live)
    .filter(({ key, encoded }) => stringAt(member.manifest, "data", key) === encoded)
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
