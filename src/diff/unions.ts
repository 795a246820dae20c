// Fields that exclude each other. An apply that sets one cannot remove another that is defaulted or somebody else's.
import {
  isList,
  isObject,
  own,
  stringAt,
  type Json,
  type JsonObject,
  type MutableJsonObject,
} from "../model/json/json.js";
import type { Kind } from "../model/kinds/kind.js";
import {
  childSchema,
  isAtomicMap,
  isMergedList,
  itemKey,
  type ListSchema,
  type Schema,
} from "../model/kinds/schema.js";
import { fieldsOf, memberOf, union, type FieldSet } from "./field-set.js";
import { partnersIn } from "./list-items.js";

/** Given what we want of one struct and what it would hold after the apply, the fields that have to go. */
type Union = (wanted: JsonObject, merged: JsonObject) => readonly string[];

function oneOf(...members: string[]): Union {
  return (wanted) => (members.some((member) => wanted[member] !== undefined) ? members : []);
}

/** `member` may only be set while `field` has one of `values`. */
function onlyWhen(member: string, field: string, ...values: string[]): Union {
  return (_, merged) => (values.some((value) => merged[field] === value) ? [] : [member]);
}

/** Every field but `name` is a member. */
const anySource: Union = (wanted, merged) =>
  Object.keys(wanted).some((key) => key !== "name") ? Object.keys(merged) : [];

const handler = [oneOf("exec", "httpGet", "tcpSocket", "grpc", "sleep")];
const rollout = [onlyWhen("rollingUpdate", "type", "RollingUpdate")];
const profile = [onlyWhen("localhostProfile", "type", "Localhost")];

/** By the name of the field that holds the struct, or by kind for a `spec`. */
const UNIONS: Readonly<Record<string, readonly Union[]>> = {
  strategy: rollout,
  updateStrategy: rollout,
  livenessProbe: handler,
  readinessProbe: handler,
  startupProbe: handler,
  postStart: handler,
  preStop: handler,
  seccompProfile: profile,
  appArmorProfile: profile,
  volumes: [anySource],
  env: [oneOf("value", "valueFrom")],
  valueFrom: [anySource],
  volumeMounts: [oneOf("subPath", "subPathExpr")],
  clientConfig: [oneOf("url", "service")],
  defaultBackend: [oneOf("service", "resource")],
  conversion: [onlyWhen("webhook", "strategy", "Webhook")],
  PodDisruptionBudget: [oneOf("minAvailable", "maxUnavailable")],
  Service: [
    onlyWhen("externalName", "type", "ExternalName"),
    onlyWhen("loadBalancerSourceRanges", "type", "LoadBalancer"),
  ],
};

/** The fields of `merged` that those of `body` exclude. `merged` is the object after `body` was applied. */
export function leftoverAlternatives(body: JsonObject, merged: JsonObject, kind: Kind): FieldSet {
  return (kind.custom ? undefined : excludedInStruct(body, merged, kind.schema, "", kind.kind)) ?? {};
}

/** `unionKey` is the key of the value in `UNIONS`. */
function excludedIn(wanted: Json | undefined, actual: Json | undefined, schema: Schema, unionKey: string): Found {
  if (isList(wanted) && isList(actual) && isMergedList(schema))
    return excludedInItems(wanted, actual, schema, unionKey);
  const isStruct = schema.type === "map" && !isAtomicMap(schema) && schema.values === undefined;
  return isStruct && isObject(wanted) && isObject(actual)
    ? excludedInStruct(wanted, actual, schema, unionKey, "spec")
    : undefined;
}

type Found = FieldSet | undefined;

function excludedInItems(wanted: readonly Json[], actual: readonly Json[], list: ListSchema, unionKey: string): Found {
  const partners = partnersIn(list, wanted, actual);
  let found: MutableJsonObject | undefined;
  wanted.forEach((item, index) => {
    const below = excludedIn(item, partners[index], list.items, unionKey);
    if (below !== undefined) (found ??= {})[itemKey(list, item)] = below;
  });
  return found;
}

/** `spec` is the key in `UNIONS` for this struct's field called spec. */
function excludedInStruct(
  wanted: JsonObject,
  actual: JsonObject,
  schema: Schema,
  unionKey: string,
  spec: string,
): Found {
  let found: Found;
  for (const key in wanted) {
    if (typeof wanted[key] !== "object") continue;
    const below = excludedIn(wanted[key], own(actual, key), childSchema(schema, key), key === "spec" ? spec : key);
    if (below !== undefined) found = { ...found, [memberOf(key)]: below };
  }
  for (const rule of own(UNIONS, unionKey) ?? []) {
    for (const member of rule(wanted, actual)) {
      if (wanted[member] !== undefined || actual[member] === undefined) continue;
      found = union({ ...found, [memberOf(member)]: {} }, fieldsOf({ [member]: actual[member] }, schema));
    }
  }
  const ports = portsOfSameName(wanted.ports, actual.ports, childSchema(schema, "ports"), unionKey === "Service");
  return ports.length === 0 ? found : union(found ?? {}, fieldsOf({ ports }, schema));
}

/**
 * Ports are keyed by number, but their names must be unique too. A port that somebody renumbered is a new item to an
 * apply, and the server would refuse ours beside it. In a Service, the empty name counts.
 */
function portsOfSameName(
  wanted: Json | undefined,
  actual: Json | undefined,
  schema: Schema,
  inService: boolean,
): Json[] {
  if (!isList(wanted) || !isList(actual) || !isMergedList(schema)) return [];
  const keys = new Set(wanted.map((port) => itemKey(schema, port)));
  const names = new Set(wanted.map((port) => stringAt(port, "name")).filter((name) => inService || name !== undefined));
  return actual.filter((port) => !keys.has(itemKey(schema, port)) && names.has(stringAt(port, "name")));
}
