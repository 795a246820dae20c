// Hides text that has come from a Secret, in what a plan shows. It goes by where the text came from, so that an ordinary
// word stays readable although some Secret contains it too.
import { applyEntry, entriesOf } from "../../diff/managers.js";
import type { InputError } from "../../model/decode/input-error.js";
import { DIGEST, GENERATED } from "../../model/format.js";
import { mapValues } from "../../model/json/copy.js";
import {
  childPath,
  isList,
  isObject,
  listAt,
  NONE,
  numberAt,
  objectAt,
  own,
  parseJson,
  valueAt,
  type Json,
  type Path,
} from "../../model/json/json.js";
import { isSecret, type ApiObject } from "../../model/object.js";
import type { Problem, ProblemCode } from "../../model/problem.js";
import { ORDINARY, withoutEncoded, withoutTexts } from "../../model/redact.js";
import { identityOfRef, keyOf, sameIdentity, type Ref } from "../../model/ref.js";
import { isWrite, type Change, type Step } from "../../model/step.js";
import { identityIn } from "../derive/derive.js";
import { formsOf, matcherOf } from "../derive/search.js";
import type { PlanInput } from "../input/context.js";
import type { Facts } from "../rules/facts.js";
import { passwordsEchoed } from "../rules/members/passwords.js";
import { secretsIn } from "../rules/removals/uses.js";
import { ANYWHERE, pathsOf } from "../rules/secret-fields.js";
import { credentials, withoutPasswords, withoutTextsOfCalls } from "./credentials.js";

/** Stands for an older value that may have come from a Secret. */
const HIDDEN = "(secret)";

export function maskedStep(step: Step, facts: Facts): Step {
  const { derived, owner } = facts;
  if (step.action === "call")
    return credentials(facts).length === 0
      ? step
      : { ...step, secretTexts: [...credentials(facts), ...(step.secretTexts ?? NONE)] };
  if (derived.secrets.length + derived.observed.length + owner.records.secretFields.length === 0) return step;
  const traced = derived.provenance.texts;
  const texts = (traced.size > 0 && traced.get(keyOf(identityOfRef(step.target)))) || NONE;
  if (step.action === "wait")
    return withSecretPaths(step, texts, facts.wanted.get(identityOfRef(step.target))?.manifest);
  if (!isWrite(step) || (step.action === "patch" && step.purpose !== "contribute")) return step;
  if (step.action === "delete") return withSecretPaths(withMaskedFields(step, texts, facts), texts, step.replacement);
  // A status and a contribution do not come from `derive`, but may repeat what it has returned.
  const all =
    step.action === "status" || step.action === "patch" ? [...texts, ...generatedIn(step.body, facts)] : texts;
  const changes = step.changes.map((change) => maskedChange(change, all, step.target, facts));
  return withSecretPaths(
    withMaskedFields(changes.length === 0 ? step : { ...step, changes }, all, facts),
    all,
    step.body,
  );
}

/** The path of a field may hold a key or an item's name that came from a Secret, now or in an earlier spec. */
function withMaskedFields<S extends Step>(step: S, texts: readonly string[], facts: Facts): S {
  if (step.restarts === undefined) return step;
  const masked = (path: string): string =>
    maskedChange({ op: "remove", path, before: "" }, texts, step.target, facts).path;
  return { ...step, restarts: { ...step.restarts, fields: [...new Set(step.restarts.fields.map(masked))] } };
}

function withSecretPaths<S extends Step>(step: S, texts: readonly string[], body: Json | undefined): S {
  const secretPaths = texts.length === 0 ? NONE : pathsOf(texts, body).filter((path) => !isIdentity(path));
  // With these, guesses could be tested against the digest itself, or against a stamp.
  const telling = [
    ["metadata", "annotations", DIGEST],
    ["metadata", "uid"],
  ].filter((path) => step.action !== "status" && valueAt(body, path));
  return secretPaths.length === 0 ? step : { ...step, secretPaths: [...secretPaths, ...telling] };
}

function isIdentity([first, second]: Path): boolean {
  return (
    first === "apiVersion" ||
    first === "kind" ||
    (first === "metadata" && second !== "labels" && second !== "annotations")
  );
}

function maskedChange(change: Change, texts: readonly string[], target: Ref, facts: Facts): Change {
  const { op, before, after } = change;
  const path = withoutTexts(
    change.path,
    texts.filter((text) => text.length >= 8 && change.path.includes(text)),
  );
  if (path !== change.path || pathsOf(texts, [before ?? null, after ?? null]).length > 0)
    return { op, path, secret: true };
  const holdsText = typeof before === "string" || (typeof before === "object" && JSON.stringify(before).includes('"'));
  if (!holdsText || op === "reorder" || !mayHaveBeenSecret(change, target, facts)) return change;
  return op === "remove" ? { op, path: withoutKey(path, target, facts), secret: true } : { ...change, before: HIDDEN };
}

const LIST_ITEM = /\[(?!")[^\]]*\]/g;

const isWithin = (inner: string, outer: string): boolean =>
  inner === outer || inner.startsWith(`${outer}.`) || inner.startsWith(`${outer}[`);

function recordedFields(target: Ref, { owner }: Facts): string[] {
  const key = keyOf(identityOfRef(target));
  return owner.records.secretFields.flatMap(([each, field]) => (each === key || each === ANYWHERE ? field : NONE));
}

/** A recorded field that is a map has a key from a Secret, which the path of a change inside it would show. */
function withoutKey(path: string, target: Ref, facts: Facts): string {
  const bare = path.replaceAll(LIST_ITEM, "");
  return recordedFields(target, facts).find((field) => field !== bare && isWithin(bare, field)) ?? path;
}

function mayHaveBeenSecret(change: Change, target: Ref, facts: Facts): boolean {
  const path = change.path.replaceAll(LIST_ITEM, "");
  const fields = recordedFields(target, facts);
  if (fields.length > 0)
    return fields.some((field) => field === ANYWHERE || isWithin(path, field) || isWithin(field, path));
  // Format version 1 has no such record. There, what a derived object loses is taken to be from a Secret, as is what it
  // changes while a Secret is missing.
  const { secrets, observed, manifests } = facts.derived;
  const missesSecret = observed.some(({ scope, found }) => isSecret(scope) && found.length === 0);
  const isDerived = (): boolean =>
    manifests.some((each) => sameIdentity(identityIn(each, facts), identityOfRef(target)));
  return (missesSecret || (change.op === "remove" && secrets.length > 0)) && isDerived();
}

function generatedValues({ derived }: PlanInput): string[] {
  const onlyGenerated = derived.secrets.map((secret) => {
    const keys = objectAt(parseJson(secret.metadata.annotations?.[GENERATED] ?? "{}"));
    return {
      ...secret,
      data: mapValues(objectAt(secret, "data") ?? {}, (value, key) =>
        own(keys, key) === undefined ? undefined : value,
      ),
    };
  });
  return formsOf(onlyGenerated);
}

/** The texts in a body that hold a generated value, which is never an ordinary word, or all of a derived text. */
function generatedIn(body: Json, facts: Facts): string[] {
  const derivedTexts = [...facts.derived.provenance.texts.values()].flat().filter(({ length }) => length >= 8);
  const holdsGenerated = matcherOf(generatedValues(facts));
  const holdsValue = (text: string): boolean =>
    holdsGenerated(text) || derivedTexts.some((each) => text.includes(each));
  const textsIn = (value: Json | undefined): string[] =>
    typeof value === "string"
      ? holdsValue(value)
        ? [value]
        : []
      : typeof value === "object" && value !== null
        ? Object.values(value).flatMap((each) => textsIn(each as Json))
        : [];
  return textsIn(body);
}

/** The Secrets' values within these texts. A text in which none is found, such as a hash, counts whole. */
function valuesWithin(texts: readonly string[], { derived }: PlanInput): string[] {
  const forms = texts.length === 0 ? NONE : formsOf(derived.secrets);
  return texts.flatMap((text) => {
    const found = forms.filter((form) => text.includes(form));
    return found.length > 0 ? found : text;
  });
}

/** `text` is about `target`, and may quote what the server or that object's controller has said. */
export function maskedText(text: string, target: Ref, facts: Facts): string {
  const quotable = [...knownToController(target, facts), ...earlierValues(text, target, facts)];
  const member = facts.wanted.get(identityOfRef(target));
  const isReport = member?.type.custom === true && !member.isOwner;
  const withoutKnown = withoutTextsOfCalls(isReport ? withoutPasswords(text, facts) : text, facts);
  const echoed = member === undefined ? NONE : passwordsEchoed(text, member, facts);
  return masked(withoutKnown, [...derivedValues(target, facts), ...quotable, ...echoed]);
}

function derivedValues(target: Ref, facts: Facts): string[] {
  const { texts, reasons } = facts.derived.provenance;
  const key = keyOf(identityOfRef(target));
  const inTarget = [...(texts.get(key) ?? NONE), ...(reasons.get(key) ?? NONE)];
  return [...generatedValues(facts), ...valuesWithin(inTarget, facts)];
}

const masked = (text: string, values: readonly string[]): string =>
  values.length === 0 ? text : withoutTexts(withoutEncoded(text, values), values);

/**
 * A member's message may be older than its spec, and nothing remembers the Secret values that it quotes. So a word of it is
 * masked unless it looks ordinary: any word, if the member has changed since, and otherwise one as long as a generated value.
 */
function earlierValues(text: string, target: Ref, facts: Facts): string[] {
  const member = facts.wanted.get(identityOfRef(target));
  const live = member?.type.custom && !member.isOwner ? member.stored : undefined;
  if (member === undefined || live === undefined) return [];
  const { generation = 1 } = live.metadata;
  const reports = [live.status, ...listAt(live, "status", "conditions")];
  const isReported = generation === 1 || reports.some((each) => numberAt(each, "observedGeneration") === generation);
  const isOutdated = facts.writes.has(member) || (!isReported && hasOlderStatus(live, facts));
  const mayBeAny = isOutdated || (!isReported && recordedFields(target, facts).length > 0);
  const lengths = new Set(generatedValues(facts).map(({ length }) => length));
  const status = JSON.stringify(live.status ?? {});
  return text
    .split(mayBeAny ? /[\s"]+/ : /[^A-Za-z0-9]+/)
    .filter((word) => (mayBeAny || lengths.has(word.length)) && !ORDINARY.test(word))
    .filter((word) => status.includes(word.replace(/\W+$/, "")));
}

function hasOlderStatus(live: ApiObject, { manager }: Facts): boolean {
  const applied = applyEntry(entriesOf(live), manager)?.time ?? "";
  return !entriesOf(live).some(
    ({ fieldsV1, time = "" }) => objectAt(fieldsV1, "f:status") !== undefined && time > applied,
  );
}

/** A custom resource's controller writes the messages in its status, and can quote the resource and the Secrets it names. */
function knownToController(target: Ref, facts: Facts): string[] {
  const member = facts.wanted.get(identityOfRef(target));
  if (member === undefined || member.held || !member.type.custom) return [];
  const named = secretsIn({ ...member.manifest, metadata: undefined }, false, [member.namespace || facts.namespace]);
  const secrets = named.flatMap((each) => facts.wanted.get(each)?.manifest ?? facts.view.held(each) ?? NONE);
  const older = recordedFields(target, facts).flatMap((field) => textsAt(field, member.stored, ""));
  return [...formsOf(secrets).filter(({ length }) => length >= 4), ...valuesWithin(older, facts)];
}

function textsAt(field: string, value: Json | undefined, path: string): string[] {
  if (typeof value === "string") return isWithin(path, field) ? [value] : [];
  if (isList(value)) return value.flatMap((item) => textsAt(field, item, path));
  return Object.entries(isObject(value) ? value : {}).flatMap(([key, child]) =>
    textsAt(field, child, childPath(path, key)),
  );
}

/** These causes quote nobody, and hold only the names of kinds and objects. */
const OWN_WORDS: ReadonlySet<ProblemCode> = new Set([
  "unread",
  "unknown-kind",
  "reference-missing",
  "reference-absent",
]);

export function maskedProblem(problem: Problem, facts: Facts): Problem {
  const cause = OWN_WORDS.has(problem.code)
    ? masked(problem.cause, derivedValues(problem.target, facts))
    : maskedText(problem.cause, problem.target, facts);
  return cause === problem.cause ? problem : { ...problem, cause };
}

/** Nothing tells where the text of an exception came from, so it is searched for every value of the Secrets that were read. */
export function maskedError(error: InputError, secrets: readonly ApiObject[], input: PlanInput): InputError {
  const hidden = (text: string): string => masked(withoutTextsOfCalls(text, input), formsOf(secrets));
  const isAboutName = error.object !== undefined && /^metadata\.name(space)?$/.test(error.field ?? "");
  return { ...error, cause: hidden(error.cause), ...(isAboutName && { object: hidden(error.object ?? "") }) };
}
