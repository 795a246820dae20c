// Finds passwords in a member, before a copy or a hash of it goes on the owner.
import { textFromBase64 } from "../../../model/base64.js";
import { textsOf } from "../../../model/calls.js";
import {
  isList,
  isObject,
  NONE,
  objectAt,
  sorted,
  stringAt,
  type Json,
  type JsonObject,
} from "../../../model/json/json.js";
import { isSecret, type ApiObject } from "../../../model/object.js";
import { encodingsOf, mayBeCredential, ORDINARY, passwordsIn, withoutRandomWords } from "../../../model/redact.js";
import { formsOf, matcherOf } from "../../derive/search.js";
import type { PlanInput } from "../../input/context.js";
import { unguessableValues } from "../../input/guessable.js";
import type { Member } from "../../input/member.js";
import { resolveRef } from "../../input/refs.js";
import { podSpecOf } from "../../input/well-known.js";
import { podReferences } from "../../references/pods.js";

const SECRET = { group: "", kind: "Secret" };
/** A shorter text is in a manifest by chance. */
const SHORTEST_QUOTED = 6;
const PASSWORD_NAME = /(?:pass(?:word|wd)?|pwd|token|api_?key|secret_?key)$/i;
/** A path, a reference to another variable, a number or a switch. */
const NO_PASSWORD = /^(?:\/|\$\(|(?:\d*|true|false)$)/i;
const LOGIN = /:\/\/[^\s:/@]*:[^\s@$]+@|pass(?:word|wd)=[^\s$]/i;

/** The names of the variables, annotations and other fields that hold one. A name that is one itself is masked. */
export function fieldsWithPasswords(values: JsonObject, member: Member, input: PlanInput): readonly string[] {
  const texts = namedTexts(values, "");
  if (texts.length === 0) return NONE;
  const isKnown = matcherOfKnown(member, input);
  // Nothing remembers a value that was rotated out, but its successor is as long.
  const lengths = new Set(unguessableValues(input.derived).map(({ length }) => length));
  const seemsGenerated = (word: string): boolean => lengths.has(word.length) && withoutRandomWords(word) !== word;
  const isPassword = (name: string, text: string): boolean =>
    isKnown(text) ||
    LOGIN.test(text) ||
    (PASSWORD_NAME.test(name) && !NO_PASSWORD.test(text)) ||
    text.split(/[^A-Za-z\d]+/).some(seemsGenerated);
  return sorted(texts.flatMap(([name, text]) => (isKnown(name) ? "***" : isPassword(name, text) ? name : NONE)));
}

/** The Secrets among the members whose passwords the Job has in its own manifest, and the texts that hold them. */
export function quotedMembers(
  job: Member,
  { wanted }: PlanInput,
): { readonly secrets: readonly Member[]; readonly texts: readonly string[] } {
  const all = namedTexts(job.manifest.spec, "").map(([, text]) => text);
  const quotations = wanted.ofKind(SECRET, job.namespace).flatMap((secret) => {
    const passwords = passwordsOf([secret.manifest], isNamedAsPassword).filter(
      ({ length }) => length >= SHORTEST_QUOTED,
    );
    const texts = all.filter((text) => passwords.some((each) => text.includes(each)));
    return texts.length === 0 ? NONE : { secret, texts };
  });
  return { secrets: quotations.map(({ secret }) => secret), texts: quotations.flatMap(({ texts }) => texts) };
}

/** The passwords of member Secrets that this member's manifest has too, if the message quotes anything. An ordinary word is there by chance. */
export function passwordsEchoed(message: string, member: Member, { wanted }: PlanInput): readonly string[] {
  if (isSecret(member.type) || !message.includes('"')) return NONE;
  const texts = namedTexts(member.manifest, "").map(([, text]) => text);
  const secrets = wanted.ofKind(SECRET, member.namespace).map(({ manifest }) => manifest);
  return passwordsOf(secrets, isNamedAsPassword).filter(
    (each) =>
      each.length >= SHORTEST_QUOTED &&
      !ORDINARY.test(each) &&
      !member.name.includes(each) &&
      texts.some((text) => text.includes(each)),
  );
}

function namedTexts(value: Json | undefined, name: string): (readonly [name: string, text: string])[] {
  if (isList(value)) return value.flatMap((item) => namedTexts(item, name));
  if (!isObject(value)) return typeof value === "string" ? [[name, value]] : [];
  return Object.keys(value).flatMap((key) =>
    namedTexts(value[key], (key === "value" && stringAt(value, "name")) || key),
  );
}

function matcherOfKnown(member: Member, input: PlanInput): (text: string) => boolean {
  const { derived } = input;
  const isSupplied = (key: string): boolean => derived.supplied.some(([, each]) => each === key);
  const passwords = [
    ...passwordsOf(derived.secrets, (key, value) => isSupplied(key) || mayBeCredential(key, value)),
    ...passwordsOf([...otherSecrets(input), ...namedByPods(member, input)], isNamedAsPassword),
  ];
  return matcherOf(passwords.flatMap((each) => [each, ...encodingsOf(each)]));
}

/** A Secret that `derive` does not read often holds a host or a user name too, so its key has to say what a value is. */
function isNamedAsPassword(key: string): boolean {
  return mayBeCredential(key, "");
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
    ...wanted.ofKind(SECRET).map(({ manifest }) => manifest),
    ...sources.flatMap((ref) => view.held(resolveRef(ref, input)) ?? NONE),
  ];
}

function namedByPods(member: Member, { view }: PlanInput): readonly ApiObject[] {
  const pod = member.stored && podSpecOf(member.stored, member);
  return (pod ? podReferences(pod, member.namespace, false) : NONE).flatMap((reference) => {
    const seen = reference.kind === "Secret" ? view.once((once) => once.find(reference, "v1")) : undefined;
    return seen?.state === "present" ? seen.object : NONE;
  });
}
