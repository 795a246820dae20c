// The texts that the user's own functions may know, and so may quote in an error or in the reason for a hold.
import { textFromBase64 } from "../../model/base64.js";
import { cachedByObject } from "../../model/cache.js";
import { storedCalls, textsOf } from "../../model/calls.js";
import { NONE, objectAt, sorted } from "../../model/json/json.js";
import { isSecret, isTerminating, type ApiObject } from "../../model/object.js";
import { encodingsOf, mayBeCredential, ORDINARY, passwordsIn, withoutWhole } from "../../model/redact.js";
import { parseKey } from "../../model/ref.js";
import { callsSecretOf } from "../input/calls.js";
import type { PlanInput } from "../input/context.js";
import { internalName } from "../input/finalize.js";
import type { Facts } from "../rules/facts.js";

/** The values in the set's Secrets, and in those that `derive` reads or has read for a call, that could be a password or a token. */
export const credentials = cachedByObject((facts: Facts): readonly string[] =>
  sorted([
    ...passwordsOf([...secretsOfSet(facts), ...facts.derived.secrets, ...readEarlier(facts)], facts),
    ...textsOfCalls(facts).filter(isMaskable),
  ]),
);

/** For what a custom resource's controller reports, which may have got a password in a way that no manifest shows. */
export function withoutPasswords(text: string, facts: Facts): string {
  const quoted = knownPasswords(facts).filter((each) => text.includes(each));
  return withoutWhole(text, quoted);
}

/** A deleted owner's `derive` asks for no generated value, so there the set's Secrets stand in. */
const knownPasswords = cachedByObject((facts: Facts): readonly string[] => {
  const secrets = [...facts.derived.secrets, ...(isTerminating(facts.owner.object) ? secretsOfSet(facts) : NONE)];
  return passwordsOf(secrets, facts).flatMap((each) => [each, ...encodingsOf(each)]);
});

const isMaskable = (value: string): boolean => /^.{4,512}$/.test(value);

function secretsOfSet({ view, owner }: Facts): readonly ApiObject[] {
  return view
    .labelled(owner.setId, "Secret")
    .filter((each) => isSecret(each) && each.metadata.name !== internalName(owner));
}

function passwordsOf(secrets: readonly ApiObject[], { owner, derived }: Facts): readonly string[] {
  const asked = new Set([...derived.supplied, ...owner.records.supplied].map(([, key]) => key));
  return secrets
    .flatMap((secret) => Object.entries(objectAt(secret, "data") ?? {}))
    .flatMap(([key, encoded]): readonly string[] => {
      const value = textsOf(encoded).map(textFromBase64).join().trim();
      return asked.has(key) || mayBeCredential(key, value) ? [value, ...passwordsIn(value)] : NONE;
    })
    .filter(isMaskable);
}

function readEarlier({ view, owner }: Facts): readonly ApiObject[] {
  return owner.records.secretsRead.flatMap((key) => {
    const identity = parseKey(key);
    const seen = identity && view.once((once) => once.find(identity, "v1"));
    return seen?.state === "present" ? [seen.object] : [];
  });
}

/** For the text of a hold or of an exception. Whoever can read it can read the owner's spec too, and the members' names. */
export function withoutTextsOfCalls(text: string, input: PlanInput): string {
  if (input.derived.calls.length + input.owner.records.calls.length === 0) return text;
  const isPublic = (found: string): boolean =>
    textsOf(input.owner.object.spec).includes(found) || input.wanted.values().some(({ name }) => name === found);
  const quoted = textsOfCalls(input).filter((each) => text.includes(each) && !isPublic(each));
  return quoted.length === 0 ? text : withoutWhole(text, quoted);
}

/** One call's function may use what another was given or has returned. An `id` is public. */
const textsOfCalls = cachedByObject((facts: PlanInput): readonly string[] => {
  const stored = storedCalls(facts.view.held(callsSecretOf(facts)));
  const ids = new Set([...facts.owner.records.calls, ...facts.derived.calls].map(({ id }) => id));
  return [
    ...facts.derived.calls.map(({ input }) => input),
    ...stored.flatMap(({ started, returned }) => [started?.input, returned?.value]),
  ]
    .flatMap(textsOf)
    .filter((text) => text.length >= 8 && !ORDINARY.test(text) && !ids.has(text));
});
