// The texts that are masked in the error of any call, since its function may have read them by itself.
import { textFromBase64 } from "../../model/base64.js";
import { cachedByObject } from "../../model/cache.js";
import { storedCalls, textsOf } from "../../model/calls.js";
import { NONE, objectAt, sorted } from "../../model/json/json.js";
import { isSecret, type ApiObject } from "../../model/object.js";
import { mayBeCredential, ORDINARY, passwordsIn } from "../../model/redact.js";
import { parseKey } from "../../model/ref.js";
import { callsSecretOf } from "../input/calls.js";
import { internalName } from "../input/finalize.js";
import type { Facts } from "../rules/facts.js";

/** The values in the set's Secrets, and in those that `derive` reads or has read for a call, that could be a password or a token. */
export const credentials = cachedByObject((facts: Facts): readonly string[] => {
  const { view, owner, derived } = facts;
  const members = view
    .labelled(owner.setId)
    .filter((each) => isSecret(each) && each.metadata.name !== internalName(owner));
  const asked = new Set([...derived.supplied, ...owner.records.supplied].map(([, key]) => key));
  const entries = [...members, ...derived.secrets, ...readEarlier(facts)].flatMap((secret) =>
    Object.entries(objectAt(secret, "data") ?? {}),
  );
  const values = entries.flatMap(([key, encoded]): readonly string[] => {
    const value = textsOf(encoded).map(textFromBase64).join().trim();
    return asked.has(key) || mayBeCredential(key, value) ? [value, ...passwordsIn(value)] : NONE;
  });
  return sorted([...values, ...textsOfCalls(facts)].filter((value) => /^.{4,512}$/.test(value)));
});

function readEarlier({ view, owner }: Facts): readonly ApiObject[] {
  return owner.records.secretsRead.flatMap((key) => {
    const identity = parseKey(key);
    const seen = identity && view.once((once) => once.find(identity, "v1"));
    return seen?.state === "present" ? [seen.object] : [];
  });
}

/** One call's function may use what another was given or has returned. An `id` is public. */
function textsOfCalls(facts: Facts): readonly string[] {
  const stored = storedCalls(facts.view.held(callsSecretOf(facts)));
  const ids = new Set([...facts.owner.records.calls, ...facts.derived.calls].map(({ id }) => id));
  return [
    ...facts.derived.calls.map(({ input }) => input),
    ...stored.flatMap(({ started, returned }) => [started?.input, returned?.value]),
  ]
    .flatMap(textsOf)
    .filter((text) => text.length >= 8 && !ORDINARY.test(text) && !ids.has(text));
}
