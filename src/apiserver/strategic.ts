// Strategic merge patch: a merge patch that merges some lists item by item, and takes directives that start with `$`.
import { mapValues, withKeys } from "../model/json/copy.js";
import {
  equal,
  isList,
  isObject,
  listAt,
  own,
  valueAt,
  words,
  type Json,
  type JsonObject,
  type Path,
} from "../model/json/json.js";
import { childSchema, itemSchema, type Schema } from "../model/kinds/schema.js";
import { badRequest, refuse } from "./refusal.js";
import type { Refusal } from "./request.js";

const ORDER = "$setElementOrder/";
const DELETE_FROM = "$deleteFromPrimitiveList/";

/* A keyed list merges on its first key, and any other list is replaced, but for these. A word is `Struct.field`. */
const MERGED_SETS = words("ObjectMeta.finalizers NodeSpec.podCIDRs");
const MERGE_KEYS: Readonly<Record<string, string>> = { "JobStatus.conditions": "type", "PodStatus.hostIPs": "ip" };
const REPLACED = words(`
  AllocatedDeviceStatus.conditions CertificateSigningRequestStatus.conditions CustomResourceDefinitionStatus.conditions
  PodDisruptionBudgetSpec.selector ResourceClaimStatus.devices ResourceRequirements.claims ResourceStatus.resources
  ValidatingAdmissionPolicyStatus.conditions`);

interface Strategy {
  readonly schema: Schema;
  readonly merges: boolean;
  /** The field that identifies an item. Scalars identify themselves. */
  readonly mergeKey: string | undefined;
}

function strategyOf(parent: Schema, key: string): Strategy {
  const [schema, word] = [childSchema(parent, key), `${parent.type === "map" ? parent.name : ""}.${key}`];
  if (schema.type !== "list") return { schema, merges: !REPLACED.has(word), mergeKey: undefined };
  const mergeKey = REPLACED.has(word) ? undefined : (own(MERGE_KEYS, word) ?? schema.keys[0]);
  return { schema, merges: mergeKey !== undefined || MERGED_SETS.has(word), mergeKey };
}

/** What is wrong with a patch, and where in it. The server answers most of these with 500. */
export class MalformedPatch extends Error {
  constructor(
    readonly refusal: Refusal,
    readonly path: Path = [],
  ) {
    super(refusal.message);
  }
}

function fail(why: string | Refusal): never {
  throw new MalformedPatch(typeof why === "string" ? refuse(500, "", why) : why);
}

function under<T>(segment: string | number, merge: () => T): T {
  try {
    return merge();
  } catch (error) {
    throw error instanceof MalformedPatch ? new MalformedPatch(error.refusal, [segment, ...error.path]) : error;
  }
}

export function strategicMerge(target: JsonObject, patch: JsonObject, schema: Schema): JsonObject | MalformedPatch {
  try {
    return mergeMap(target, patch, schema);
  } catch (error) {
    if (error instanceof MalformedPatch) return error;
    throw error;
  }
}

export function strategicMergePatch(target: JsonObject, patch: JsonObject, schema: Schema): JsonObject | Refusal {
  const merged = strategicMerge(target, patch, schema);
  return merged instanceof MalformedPatch ? merged.refusal : merged;
}

function mergeMap(target: JsonObject, patch: JsonObject, schema: Schema): JsonObject {
  const { $patch: directive, $retainKeys: retained, ...changes } = patch;
  if (directive === "replace") return changes;
  if (directive === "delete") return {};
  if (directive !== undefined) fail(`unknown patch type: ${JSON.stringify(directive)}`);
  let result = retained === undefined ? target : onlyRetained(target, changes, retained);
  const set = (key: string, value: Json | undefined): void => void (result = withKeys(result, { [key]: value }));
  const named = (prefix: string): [string, Json | undefined][] =>
    Object.entries(changes).flatMap(([key, value]) =>
      key.startsWith(prefix) ? [[key.slice(prefix.length), value]] : [],
    );

  const orders = new Map(named(ORDER));
  for (const [key, order] of orders)
    set(
      key,
      under(key, () => ordered(own(result, key), changes[key], order, strategyOf(schema, key))),
    );
  for (const [key, value] of Object.entries(changes)) {
    if (value === undefined || isListDirective(key) || orders.has(key)) continue;
    set(
      key,
      under(key, () => mergeValue(own(result, key), value, strategyOf(schema, key))),
    );
  }
  for (const [key, unwanted] of named(DELETE_FROM)) {
    const list = own(result, key);
    if (isList(list) && isList(unwanted))
      set(
        key,
        list.filter((item) => !unwanted.includes(item)),
      );
  }
  return result;
}

const isListDirective = (key: string): boolean => key.startsWith(ORDER) || key.startsWith(DELETE_FROM);

function onlyRetained(target: JsonObject, changes: JsonObject, retained: Json): JsonObject {
  if (!isList(retained)) fail(badRequest("$retainKeys must be a list"));
  const stray = Object.keys(changes).find(
    (key) => changes[key] !== null && !isListDirective(key) && !retained.includes(key),
  );
  if (stray !== undefined) fail(badRequest(`the patch sets ${stray}, which $retainKeys does not list`));
  return mapValues(target, (value, key) => (retained.includes(key) ? value : undefined));
}

function mergeValue(live: Json | undefined, patch: Json, strategy: Strategy): Json | undefined {
  if (patch === null) return undefined;
  if (isObject(live) && isObject(patch)) return strategy.merges ? mergeMap(live, patch, strategy.schema) : patch;
  if (isList(live) && isList(patch)) return strategy.merges ? mergeList(live, patch, strategy).items : patch;
  return plain(patch);
}

/** A value that meets nothing to merge with loses its nulls, and every map that holds a directive. */
function plain(value: Json): Json | undefined {
  if (isList(value)) return value.map(plain).filter((item) => item !== undefined);
  if (!isObject(value)) return value;
  return "$patch" in value ? undefined : mapValues(value, (child) => (child === null ? undefined : plain(child)));
}

function identity(item: Json, { mergeKey }: Strategy): Json {
  if (mergeKey === undefined) return item;
  return valueAt(item, [mergeKey]) ?? fail(`an item of the list does not contain its merge key: ${mergeKey}`);
}

const position = (list: readonly Json[], item: Json, strategy: Strategy): number =>
  list.findIndex((other) => equal(identity(other, strategy), identity(item, strategy)));

const directiveOf = (item: Json): Json | undefined => valueAt(item, ["$patch"]);

/** `unsorted` has the live items that stay, and then the new ones. */
function mergeList(
  live: readonly Json[],
  patch: readonly Json[],
  strategy: Strategy,
): { items: readonly Json[]; unsorted: readonly Json[] } {
  const marked = (directive: string | undefined): Json[] => patch.filter((item) => directiveOf(item) === directive);
  const [sent, deleted, replacing] = [marked(undefined), marked("delete"), marked("replace")];
  if (sent.length + deleted.length + replacing.length < patch.length) fail("unknown patch type in a list");
  for (const item of [...sent, ...deleted]) under(patch.indexOf(item), () => identity(item, strategy));
  const kept = live.filter((item) => position(deleted, item, strategy) < 0);
  if (replacing.length > 0) return { items: arranged(sent, [], sent, strategy), unsorted: kept };
  const unsorted = strategy.mergeKey === undefined ? [...new Set(kept)] : [...kept];
  for (const item of sent) {
    const at = position(unsorted, item, strategy);
    const found = unsorted[at];
    if (at < 0) unsorted.push(item);
    else if (isObject(found) && isObject(item))
      unsorted[at] = under(patch.indexOf(item), () => mergeMap(found, item, itemSchema(strategy.schema)));
  }
  return { items: arranged(unsorted, sent, kept, strategy), unsorted };
}

/** A list for which the patch has `$setElementOrder`. */
function ordered(
  live: Json | undefined,
  patch: Json | undefined,
  order: Json | undefined,
  strategy: Strategy,
): Json | undefined {
  if (!isList(order) || (patch !== undefined && !isList(patch))) fail("$setElementOrder applies to lists only");
  const places = (patch ?? []).flatMap((item) => (directiveOf(item) ? [] : position(order, item, strategy)));
  // The server also stumbles over a directive that follows the last item of the order.
  const endsInDirective = directiveOf(patch?.findLast((item) => directiveOf(item) !== "delete") ?? null) !== undefined;
  const overruns = endsInDirective && places.at(-1) === order.length - 1;
  if (patch?.length === 0 && listAt(live).length === 0) fail("no elements in any of the given slices");
  if (order.length > 0 && (overruns || places.some((place, index) => place <= (places[index - 1] ?? -1))))
    fail("the order in the patch's list does not match $setElementOrder");
  if (!isList(live)) return patch && arranged(plain(patch) as readonly Json[], order, [], strategy);
  if (patch === undefined || !strategy.merges) return arranged(patch ?? live, order, live, strategy);
  const { items, unsorted } = mergeList(live, patch, strategy);
  // The server merges in place, so a new item that fills the slot of a deleted one counts as a live one.
  return arranged(items, order, unsorted.slice(0, live.length), strategy);
}

/** Items that `order` names come in that order. Each of the others goes before the first that followed it in `live`. */
function arranged(items: readonly Json[], order: readonly Json[], live: readonly Json[], strategy: Strategy): Json[] {
  const sortedAs = (model: readonly Json[], isNamed: boolean): Json[] =>
    items
      .filter((item) => position(order, item, strategy) >= 0 === isNamed)
      .toSorted((left, right) => position(model, left, strategy) - position(model, right, strategy));
  const others = sortedAs(live, false);
  const result = sortedAs(order, true).flatMap((item) => {
    const place = position(live, item, strategy);
    const later = others.findIndex((other) => {
      const at = position(live, other, strategy);
      return at < 0 || at >= place;
    });
    return [...others.splice(0, later < 0 ? others.length : later), item];
  });
  return [...result, ...others];
}
