// Finds passwords in what others have put into a member, before that is copied to the owner.
import { textFromBase64 } from "../../../model/base64.js";
import { textsOf } from "../../../model/calls.js";
import { NONE, objectAt } from "../../../model/json/json.js";
import { isSecret, type ApiObject } from "../../../model/object.js";
import { encodingsOf, mayBeCredential, passwordsIn } from "../../../model/redact.js";
import { formsOf, matcherOf } from "../../derive/search.js";
import type { PlanInput } from "../../input/context.js";
import { resolveRef } from "../../input/refs.js";

export function holdsPassword(text: string, input: PlanInput): boolean {
  const { derived } = input;
  const isSupplied = (key: string): boolean => derived.supplied.some(([, each]) => each === key);
  const passwords = [
    ...passwordsOf(derived.secrets, (key, value) => isSupplied(key) || mayBeCredential(key, value)),
    // These often hold a host or a user name too, so there the key has to say what the value is.
    ...passwordsOf(otherSecrets(input), (key) => mayBeCredential(key, "")),
  ];
  return matcherOf(passwords.flatMap((each) => [each, ...encodingsOf(each)]))(text);
}

function passwordsOf(secrets: readonly ApiObject[], isPassword: (key: string, value: string) => boolean): string[] {
  return secrets
    .flatMap((secret) => Object.entries(objectAt(secret, "data") ?? {}))
    .flatMap(([key, encoded]) => {
      const value = textsOf(encoded).map(textFromBase64).join();
      return isPassword(key, value) ? formsOf([{ data: { encoded } }]) : passwordsIn(value);
    });
}

/** The members and the sources of stamps, as they are and as they are wanted. */
function otherSecrets(input: PlanInput): readonly ApiObject[] {
  const { desired, owner, view, wanted } = input;
  const sources = (desired.stamps ?? NONE).flatMap(({ from }) => from.filter(isSecret));
  return [
    ...view.labelled(owner.setId, "Secret"),
    ...wanted.ofKind({ group: "", kind: "Secret" }).map(({ manifest }) => manifest),
    ...sources.flatMap((ref) => view.held(resolveRef(ref, input)) ?? NONE),
  ];
}
