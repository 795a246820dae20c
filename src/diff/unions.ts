// Fields that exclude each other. An apply that sets one cannot remove another that is defaulted or somebody else's.
import { isEmpty, isList, isObject, own, stringAt, valueAt, type Json, type JsonObject } from "../model/json.js";
import type { Kind } from "../model/kinds/kind.js";
import { childSchema, isAtomicMap, isMergedList, itemKey, type Schema } from "../model/kinds/schema.js";
import { fieldsOf, union, type FieldSet } from "./field-set.js";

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

/** The fields that would linger beside their rivals after `body` was applied, giving `merged`. */
export function lingeringRivals(body: JsonObject, merged: JsonObject, kind: Kind): FieldSet {
  const visit = (wanted: Json | undefined, actual: Json | undefined, schema: Schema, holder: string): FieldSet => {
    if (isList(wanted) && isList(actual) && isMergedList(schema)) {
      const items = new Map(actual.map((item) => [itemKey(schema, item), item]));
      const keyed = wanted.map((item) => [itemKey(schema, item), item] as const);
      return nonEmpty(keyed.map(([key, item]) => [key, visit(item, items.get(key), schema.items, holder)]));
    }
    if (!isObject(wanted) || !isObject(actual) || schema.type !== "map" || isAtomicMap(schema) || schema.values)
      return {};
    const rivals = (own(UNIONS, holder) ?? [])
      .flatMap((rule) => rule(wanted, actual))
      .filter((member) => wanted[member] === undefined && actual[member] !== undefined);
    const inner = Object.keys(wanted).map((key): [string, FieldSet] => {
      const name = key === "spec" && holder === "" ? kind.kind : key;
      return [`f:${key}`, visit(wanted[key], valueAt(actual, [key]), childSchema(schema, key), name)];
    });
    const whole = rivals.map((member) =>
      union({ [`f:${member}`]: {} }, fieldsOf({ [member]: actual[member] }, schema)),
    );
    const ports = namesakes(wanted.ports, actual.ports, childSchema(schema, "ports"), holder === "Service");
    if (ports.length > 0) whole.push(fieldsOf({ ports }, schema));
    return whole.reduce(union, nonEmpty(inner));
  };
  return kind.custom ? {} : visit(body, merged, kind.schema, "");
}

/**
 * Ports are keyed by number, but their names must be unique too. A port that somebody renumbered is a new item to an
 * apply, and the server would refuse ours beside it. In a Service, the empty name counts.
 */
function namesakes(wanted: Json | undefined, actual: Json | undefined, schema: Schema, inService: boolean): Json[] {
  if (!isList(wanted) || !isList(actual) || !isMergedList(schema)) return [];
  const keys = new Set(wanted.map((port) => itemKey(schema, port)));
  const names = new Set(wanted.map((port) => stringAt(port, "name")).filter((name) => inService || name !== undefined));
  return actual.filter((port) => !keys.has(itemKey(schema, port)) && names.has(stringAt(port, "name")));
}

function nonEmpty(members: readonly (readonly [string, FieldSet])[]): FieldSet {
  return Object.fromEntries(members.filter(([, fields]) => !isEmpty(fields)));
}
