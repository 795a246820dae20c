import { LAST_APPLIED, SALT } from "../model/format.js";
import { mapValues } from "../model/json/copy.js";
import { withValues } from "../model/json/edit.js";
import { isList, isObject, stringAt, valueAt, type Json, type JsonObject } from "../model/json/json.js";
import { isSecret } from "../model/object.js";
import type { Change, Plan, Step } from "../model/step.js";

/** The mask is not base64, so the server refuses a masked plan that is run by mistake. */
export const MASK = "(secret)";

/** The annotations that tell of a Secret's values. */
const PRIVATE = [LAST_APPLIED, SALT];

/** What may be shown of a request for a Secret. Any other field may hold its values, as a misspelt `stringdata` does. */
const OPEN_FIELDS = new Set([
  "apiVersion",
  "kind",
  "metadata",
  "type",
  "immutable",
  "preconditions",
  "propagationPolicy",
]);

/** The plan without the values of Secrets: safe to log or show, but it cannot be run. */
export function maskPlan(plan: Plan): Plan {
  const steps = plan.steps.map(maskStep);
  // A Secret's uid is all that keeps a stamp from confirming guesses.
  const salts = new Set(steps.flatMap((step) => (isSecret(step.target) ? uidsIn(step) : [])));
  return {
    ...plan,
    steps:
      salts.size === 0 ? steps : steps.map((step) => withoutSalts(step as unknown as Json, salts) as unknown as Step),
  };
}

function uidsIn(step: Step): string[] {
  const body = "body" in step ? step.body : undefined;

  return [
    stringAt(body, "metadata", "uid"),
    stringAt(body, "preconditions", "uid"),
    "uid" in step ? step.uid : undefined,
  ].flatMap((uid) => uid ?? []);
}

function withoutSalts(value: Json, salts: ReadonlySet<string>): Json {
  if (isList(value)) return value.map((each) => withoutSalts(each, salts));
  if (isObject(value)) return mapValues(value, (each) => withoutSalts(each, salts));
  return typeof value === "string" && salts.has(value) ? MASK : value;
}

function maskStep(step: Step): Step {
  // A patch's body does not name its kind, so the target decides.
  const secret = isSecret(step.target);
  const copied = ("secretPaths" in step && step.secretPaths) || [];
  const mask = (object: JsonObject): JsonObject =>
    maskObject(
      withValues(
        object,
        copied.flatMap((path) => (valueAt(object, path) === undefined ? [] : [[path, MASK] as const])),
      ),
      secret,
    );
  return {
    ...step,
    ...("body" in step && { body: mask(step.body) }),
    ...("replacement" in step && step.replacement && { replacement: mask(step.replacement) }),
    ...("assumed" in step && step.assumed && { assumed: mask(step.assumed) }),
    ...("argument" in step &&
      step.argument && { argument: { ...mapValues(step.argument, hide), id: step.argument.id } }),
    ...("secretTexts" in step && { secretTexts: [MASK] }),
    ...("changes" in step && { changes: step.changes.map((change) => maskChange(change, secret)) }),
    ...("bindings" in step && {
      bindings: step.bindings?.map((each) => (each.hashed ? { ...each, parts: [MASK] } : each)),
    }),
    // Guesses at a short password could be tested against a digest.
    ...(secret && "seen" in step && { seen: MASK }),
  };
}

function maskChange(change: Change, inSecret: boolean): Change {
  const { op, path, before, after } = change;
  const holdsValues =
    !OPEN_FIELDS.has(path.split(/[.[]/, 1)[0] ?? "") || PRIVATE.some((key) => JSON.stringify(change).includes(key));
  if (change.secret || (inSecret && holdsValues)) return { op, path, secret: true };
  return {
    ...change,
    ...(before !== undefined && { before: maskWithin(before) }),
    ...(after !== undefined && { after: maskWithin(after) }),
  };
}

/** Custom resources can embed whole manifests, Secrets among them. */
function maskWithin(value: Json): Json {
  return isList(value) ? value.map(maskWithin) : isObject(value) ? maskObject(value, false) : value;
}

function maskObject(object: JsonObject, knownSecret: boolean): JsonObject {
  const secret = knownSecret || (object.apiVersion === "v1" && object.kind === "Secret");
  return mapValues(object, (value, key) => {
    if (secret && !OPEN_FIELDS.has(key)) return isObject(value) ? mapValues(value, hide) : hide(value);
    return key === "metadata" && isObject(value) ? maskMetadata(value) : maskWithin(value);
  });
}

/** kubectl keeps a copy of the whole object in an annotation, and controllers copy annotations from object to object. */
function maskMetadata(metadata: JsonObject): JsonObject {
  const paths = PRIVATE.map((key) => ["annotations", key]).filter(
    (path) => typeof valueAt(metadata, path) === "string",
  );
  return withValues(
    metadata,
    paths.map((path) => [path, MASK]),
  );
}

/** In a patch, null removes the key: that is worth showing, and no secret. */
function hide(value: Json): Json {
  return value === null ? null : MASK;
}
