// The owner's whole status, from whatever the caller gave.
import * as E from "fp-ts/lib/Either.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { pipe } from "fp-ts/lib/function.js";
import { extract } from "../../diff/field-set.js";
import { applyEntry, entriesOf, fieldsOfEntry } from "../../diff/managers.js";
import { mergeFragments, type Fragment } from "../../diff/merge-fragments.js";
import { normaliseStatus } from "../../diff/normalise.js";
import { typeName, unlessErrors, Validation, type Checked } from "../../model/decode/input-error.js";
import { tryWalk, type Place } from "../../model/decode/read-objects.js";
import type { Seen } from "../../model/desired.js";
import { isObject, listAt, objectAt, stringAt, type JsonObject } from "../../model/json/json.js";
import { childSchema, type Schema } from "../../model/kinds/schema.js";
import type { Problem } from "../../model/problem.js";
import { describe } from "../../model/ref.js";
import { attempt } from "../input/callbacks.js";
import type { Context, PlanInput } from "../input/context.js";
import type { Member } from "../input/member.js";
import type { Owner } from "../input/owner.js";
import { invalid } from "../input/wanted.js";
import { malformedProblem } from "../tasks/problems.js";
import { withConditionTimes, withStandardConditions } from "./conditions.js";

/** `undefined` leaves the status alone. */
type WantedStatus = E.Either<Problem, JsonObject> | undefined;

interface Part {
  readonly value: unknown;
  readonly place: Place;
}

export function wantedStatus(seen: Seen, input: PlanInput): Checked<WantedStatus> {
  const { desired, owner, wanted } = input;
  const { status: given } = desired;
  const value: Checked<unknown> =
    typeof given === "function"
      ? attempt("status", owner.object, () => (given as (seen: Seen) => unknown)(seen))
      : E.right(given);
  if (E.isLeft(value)) return value;
  const parts = [...partsOf(value.right), ...wanted.statusFragments];
  if (value.right === undefined && parts.length === 0 && desired.standardConditions !== true) return E.right(undefined);
  return pipe(
    parts,
    RA.traverse(Validation)((part) => cleanPart(part, owner)),
    E.flatMap((fragments): Checked<WantedStatus> => {
      const malformed = fragments.find((each) => each.malformed !== undefined)?.malformed;
      if (malformed !== undefined) return E.right(E.left(malformedProblem(owner.target, malformed)));
      const schema = childSchema(owner.kind.schema, "status");
      const merged = mergeFragments(fragments, schema, describe(owner.target), "status");
      const status = withConditions(merged.value, schema, seen, input);
      return unlessErrors(merged.errors, status && E.right(status));
    }),
  );
}

function partsOf(value: unknown): Part[] {
  if (Array.isArray(value)) return value.map((each: unknown, index) => ({ value: each, place: `status[${index}]` }));
  return value === undefined ? [] : [{ value, place: "status" }];
}

function cleanPart({ value, place }: Part, owner: Owner): Checked<Fragment & Pick<Member, "malformed">> {
  if (isObject(value)) return tryWalk(place, owner.object, () => ({ ...normaliseStatus(value, owner.kind), place }));
  const remedy = "Give the status as an object, or a list of objects.";
  return E.left([
    invalid({ object: owner.object, place }, { cause: `expected an object, found ${typeName(value)}`, remedy }),
  ]);
}

function withConditions(given: JsonObject, schema: Schema, seen: Seen, context: Context): JsonObject | undefined {
  const { desired } = context;
  // A status that was fixed beforehand assumed that every step would succeed. After a failure, the last one stands.
  const isOutdated = typeof desired.status !== "function" && hasFailedStep(seen, context);
  if (desired.standardConditions !== true) return isOutdated ? undefined : withConditionTimes(given, schema, context);
  const status = withStandardConditions(isOutdated ? lastStatus(context) : given, seen, schema);
  return withConditionTimes(status, schema, context);
}

/** A refusal that a later plan got round, as by recreating, no longer counts. */
function hasFailedStep({ blocked }: Seen, { failures }: Context): boolean {
  const failed = new Set([...failures.values()].map(({ problem }) => describe(problem.target)));
  return blocked.some(({ target }) => failed.has(describe(target)));
}

const STANDARD = new Set<unknown>(["Ready", "Reconciling", "Stalled"]);

export function lastStatus({ owner: { object, kind }, manager, desired }: Context): JsonObject {
  const ours = fieldsOfEntry(applyEntry(entriesOf(object), manager, "status"));
  const status = objectAt(extract(object, ours, kind.schema), "status");
  if (desired.standardConditions !== true) return status ?? {};
  return {
    ...status,
    conditions: listAt(status, "conditions").filter((each) => !STANDARD.has(stringAt(each, "type"))),
  };
}
