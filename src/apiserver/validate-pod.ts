import { isObject, listAt, objectAt, own, stringAt, type Json, type JsonObject } from "../model/json/json.js";
import { quantityAmount } from "../diff/quantity.js";
import { duplicate, forbidden, invalidValue, missing, required, unsupported } from "./refusal.js";
import type { Cause } from "./request.js";

/** Checks each map in the list under `key`. */
export function eachItem(
  parent: Json | undefined,
  key: string,
  at: string,
  check: (item: JsonObject, at: string) => readonly Cause[],
): Cause[] {
  const path = at === "" ? key : `${at}.${key}`;
  return listAt(parent, key).flatMap((item, index) => (isObject(item) ? check(item, `${path}[${index}]`) : []));
}

export const unless = (valid: unknown, cause: Cause): Cause[] => (valid ? [] : [cause]);

export function uniqueNames(parent: JsonObject, key: string, at: string): Cause[] {
  const seen = new Set<Json | undefined>();
  return eachItem(parent, key, at, ({ name }, path) => {
    const repeated = Boolean(name) && seen.has(name);
    seen.add(name);
    return unless(!repeated, duplicate(`${path}.name`));
  });
}

/** A union: merging leaves two members set when a manager switches to one and does not own the other. */
function exactlyOne(union: JsonObject, members: readonly string[], at: string, what: string): Cause[] {
  const [first, ...extra] = members.filter((member) => union[member] !== undefined);
  if (first === undefined) return [required(at, `must specify a ${what} type`)];
  return extra.map((member) => forbidden(`${at}.${member}`, `may not specify more than 1 ${what} type`));
}

const HANDLERS = ["exec", "httpGet", "tcpSocket", "grpc", "sleep"];
const FIRST_SOURCES = ["emptyDir", "hostPath", "gitRepo", "secret", "nfs", "persistentVolumeClaim", "downwardAPI"];

function validateHandler(handler: JsonObject | undefined, at: string): Cause[] {
  if (handler === undefined) return [];
  const portless = ["httpGet", "tcpSocket", "grpc"].filter((key) => isObject(handler[key]) && !handler[key].port);
  return [
    ...exactlyOne(handler, HANDLERS, at, "handler"),
    ...portless.map((key) => invalidValue(`${at}.${key}.port`, "must be between 1 and 65535, inclusive")),
  ];
}

function validateVolume(volume: JsonObject, at: string): Cause[] {
  const sources = new Set([...FIRST_SOURCES, "configMap", ...Object.keys(volume).filter((key) => key !== "name")]);
  return [...unless(volume.name, required(`${at}.name`)), ...exactlyOne(volume, [...sources], at, "volume")];
}

function validateVariable({ name, value, valueFrom }: JsonObject, at: string): Cause[] {
  if (!name) return [required(`${at}.name`)];
  if (!isObject(valueFrom)) return [];
  const sources = Object.keys(valueFrom).length;
  const wrong = (detail: string): Cause[] => [invalidValue(`${at}.valueFrom`, detail)];
  if (sources === 0)
    return wrong("must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`");
  if (value !== undefined) return wrong("may not be specified when `value` is not empty");
  return sources > 1 ? wrong("may not have more than one field specified at a time") : [];
}

function validateRequests(container: JsonObject, at: string): Cause[] {
  const limits = objectAt(container, "resources", "limits");
  return Object.entries(objectAt(container, "resources", "requests") ?? {}).flatMap(([resource, request]) => {
    const limit = quantityAmount(own(limits, resource));
    const cause = invalidValue(`${at}.resources.requests`, `must be less than or equal to ${resource} limit`);
    return unless(limit === undefined || (quantityAmount(request) ?? 0n) <= limit, cause);
  });
}

function validateContainer(container: JsonObject, at: string, volumes: ReadonlySet<string | undefined>): Cause[] {
  return [
    ...unless(container.name, required(`${at}.name`)),
    ...unless(container.image, required(`${at}.image`)),
    ...["livenessProbe", "readinessProbe", "startupProbe"].flatMap((probe) =>
      validateHandler(objectAt(container, probe), `${at}.${probe}`),
    ),
    ...["postStart", "preStop"].flatMap((hook) =>
      validateHandler(objectAt(container, "lifecycle", hook), `${at}.lifecycle.${hook}`),
    ),
    ...eachItem(container, "env", at, validateVariable),
    ...eachItem(container, "ports", at, (port, path) => unless(port.containerPort, required(`${path}.containerPort`))),
    ...uniqueNames(container, "ports", at),
    ...eachItem(container, "volumeMounts", at, (mount, path) =>
      unless(volumes.has(stringAt(mount, "name")), missing(`${path}.name`, JSON.stringify(mount.name))),
    ),
    ...validateRequests(container, at),
  ];
}

/** `claims` are the volumes that a StatefulSet adds to its pods. */
export function validatePodSpec(
  spec: JsonObject,
  at: string,
  restartPolicies: readonly string[],
  claims: readonly (string | undefined)[] = [],
): Cause[] {
  const volumes = new Set([...claims, ...listAt(spec, "volumes").map((volume) => stringAt(volume, "name"))]);
  const restart = unsupported(`${at}.restartPolicy`, `supported values: ${restartPolicies.join(", ")}`);
  return [
    ...unless(listAt(spec, "containers").length > 0, required(`${at}.containers`)),
    ...unless(restartPolicies.includes(stringAt(spec, "restartPolicy") ?? ""), restart),
    ...eachItem(spec, "volumes", at, validateVolume),
    ...uniqueNames(spec, "volumes", at),
    ...["containers", "initContainers"].flatMap((key) => [
      ...eachItem(spec, key, at, (container, path) => validateContainer(container, path, volumes)),
      ...uniqueNames(spec, key, at),
    ]),
  ];
}
