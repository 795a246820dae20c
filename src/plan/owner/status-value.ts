// The owner's whole status, from whatever the caller gave.
import { extract } from "../../diff/field-set.js";
import { applyEntry, entriesOf, fieldsOfEntry } from "../../diff/managers.js";
import { mergeFragments, type Fragment } from "../../diff/merge-fragments.js";
import { normaliseStatus } from "../../diff/normalise.js";
import type { Seen } from "../../model/desired.js";
import { typeName } from "../../model/decode/input-error.js";
import { isObject, listAt, objectAt, stringAt, type JsonObject } from "../../model/json/json.js";
import { childSchema } from "../../model/kinds/schema.js";
import type { Problem } from "../../model/problem.js";
import { tryWalk, type Place } from "../../model/decode/read-objects.js";
import { describe } from "../../model/ref.js";
import { ThrownFieldError } from "../../model/decode/wire.js";
import { calling, type Context } from "../context.js";
import { withConditionTimes, withStandardConditions } from "./conditions.js";
import type { Surroundings } from "../surroundings.js";

/** `undefined` leaves the status alone. */
export function wantedStatus(
  seen: Seen,
  { context, wanted }: Surroundings,
): { readonly status: JsonObject } | Problem | undefined {
  const { desired, owner, errors } = context;
  const schema = childSchema(owner.kind.schema, "status");
  const { status: given } = desired;
  const value: unknown =
    typeof given === "function"
      ? calling(errors, "status", owner.object, () => (given as (seen: Seen) => unknown)(seen))
      : given;
  const own =
    value === undefined
      ? []
      : Array.isArray(value)
        ? value.map((each: unknown, index) => ({ value: each, place: `status[${index}]` }))
        : [{ value, place: "status" }];
  const parts = [...own, ...wanted.statusFragments];
  if (value === undefined && parts.length === 0 && desired.standardConditions !== true) return undefined;

  const fragments: Fragment[] = [];
  for (const part of parts) {
    const fragment = cleaned(part.value, part.place, context);
    if (fragment !== undefined && "code" in fragment) return fragment;
    if (fragment !== undefined) fragments.push(fragment);
  }
  const merged = mergeFragments(fragments, schema, describe(owner.target), "status");
  let status = merged.value;
  errors.push(...merged.errors);

  // A status that was fixed beforehand assumed that every step would succeed. After a failure, the last one stands.
  if (typeof given !== "function" && hasFailedStep(seen, context)) {
    if (desired.standardConditions !== true) return undefined;
    status = lastStatus(context);
  }
  if (desired.standardConditions === true) status = withStandardConditions(status, seen, schema);
  return { status: withConditionTimes(status, owner.object, schema, context.now) };
}

/** A refusal that a later plan got round, as by recreating, no longer counts. */
function hasFailedStep({ blocked }: Seen, { setbacks }: Context): boolean {
  const failed = new Set([...setbacks.values()].map(({ target }) => describe(target)));
  return blocked.some(({ target }) => failed.has(describe(target)));
}

function cleaned(value: unknown, place: Place, { owner, errors }: Context): Fragment | Problem | undefined {
  const walked = tryWalk(place, owner.object, (): Fragment | Problem => {
    if (!isObject(value))
      throw new ThrownFieldError(
        "invalid",
        `expected an object, found ${typeName(value)}`,
        "Give the status as an object, or a list of objects.",
      );
    const { value: status, malformed: flaw } = normaliseStatus(value, owner.kind);
    if (flaw === undefined) return { value: status, place };
    return {
      code: "malformed",
      target: owner.target,
      cause: `${flaw.field}: ${flaw.cause}`,
      remedy: flaw.remedy,
    };
  });
  if (walked._tag === "Right") return walked.right;
  errors.push(...walked.left);
  return undefined;
}

const STANDARD = new Set<unknown>(["Ready", "Reconciling", "Stalled"]);

function lastStatus({ owner: { object, kind }, manager }: Context): JsonObject {
  const status = objectAt(
    extract(object, fieldsOfEntry(applyEntry(entriesOf(object), manager, "status")), kind.schema),
    "status",
  );
  return {
    ...status,
    conditions: listAt(status, "conditions").filter((each) => !STANDARD.has(stringAt(each, "type"))),
  };
}
