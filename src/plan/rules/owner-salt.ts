// A Secret's uid salts the stamps that it is a source of. But the members show their owner's uid, so an owner needs another salt.
import type { Stamp } from "../../model/desired.js";
import { SALT } from "../../model/format.js";
import { NONE } from "../../model/json/json.js";
import { isSecret } from "../../model/object.js";
import { sameIdentity } from "../../model/ref.js";
import { newValue } from "../derive/generated.js";
import type { Context } from "../input/context.js";
import { resolveRef } from "../input/refs.js";
import { remember } from "../tasks/recording.js";
import { result } from "../tasks/result.js";
import { rendersNothing } from "./empty-render.js";
import type { SetRule } from "./facts.js";

/** Nothing unless the owner is a Secret and the source of a content stamp. Without `entropy`, no new one can be made. */
export function saltOfOwner(context: Context): string | undefined {
  const { owner, desired, entropy } = context;
  const isSource = ({ from, value }: Stamp): boolean =>
    value !== "resourceVersion" && from.some((ref) => sameIdentity(resolveRef(ref, context), owner.identity));
  if (!isSecret(owner.target) || !desired.stamps?.some(isSource)) return undefined;
  const made = (): string | undefined =>
    entropy === undefined
      ? undefined
      : newValue({ secret: owner.identity.name, key: SALT }, owner.identity, entropy, owner.setId).encoded;
  return owner.records.salt[0] ?? made();
}

/** The salt is on record before any stamp uses it. A pass that renders nothing does not forget it. */
export const ownerSalt: SetRule = (facts) => {
  if (!isSecret(facts.owner.target)) return result();
  const salt = saltOfOwner(facts) ?? (rendersNothing(facts) ? facts.owner.records.salt[0] : undefined);
  return result({ records: salt === undefined ? NONE : [remember({ salt: [salt] })] });
};
