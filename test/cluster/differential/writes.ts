import { union } from "../../../src/diff/field-set.js";
import { mergePatch } from "../../../src/apiserver/index.js";
import { isObject, type Json, type JsonObject, isList } from "../../../src/model/json/json.js";
import type { ApiObject } from "../../../src/model/object.js";
import type { Request } from "../../../src/model/send.js";
import { dictionary, type Dice } from "./dice.js";
import type { Subject } from "./subjects.js";

export const APPLY = "application/apply-patch+yaml";
export const MERGE = "application/merge-patch+json";
const JSON_PATCH = "application/json-patch+json";
const STRATEGIC = "application/strategic-merge-patch+json";
const WRONG_UID = "99999999-9999-4999-8999-999999999999";

export function request(method: string, path: string, body?: Json, type = "application/json"): Request {
  return {
    method,
    path,
    headers: { "content-type": type },
    body: body === undefined ? undefined : JSON.stringify(body),
  };
}

export function collectionOf({
  apiVersion,
  plural,
  clusterScoped,
}: Pick<Subject, "apiVersion" | "plural" | "clusterScoped">): string {
  return `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}/${clusterScoped ? "" : "namespaces/default/"}${plural}`;
}

function metadataOf(dice: Dice, name: string): JsonObject {
  const owner = (uid: string): Json => ({
    apiVersion: "v1",
    kind: "Node",
    name: uid,
    uid,
    blockOwnerDeletion: dice.maybe(true),
  });
  return {
    name,
    labels: dice.maybe(dictionary(dice, "1", "2")),
    annotations: dice.chance(0.3) ? dictionary(dice, "1", "2") : undefined,
    finalizers: dice.chance(0.25) ? dice.some("example.test/a", "example.test/b") : undefined,
    ownerReferences: dice.rarely(dice.some("one", "two").map(owner)),
    creationTimestamp: dice.rarely(null),
  };
}

function guards(dice: Dice, live: ApiObject | undefined): JsonObject {
  const [uid, resourceVersion] = [live?.metadata.uid ?? WRONG_UID, live?.metadata.resourceVersion ?? "1"];
  const choice = dice.pick(
    { uid, resourceVersion },
    { uid },
    { resourceVersion },
    { uid: WRONG_UID },
    { resourceVersion: "1" },
    { resourceVersion: "0" },
  );
  return dice.chance(0.2) ? choice : {};
}

/** The rewrites that tools make: folding entries into one, dropping a manager, resetting, and two that are ignored. */
function rewrittenEntries(dice: Dice, live: ApiObject | undefined, manager: string, apiVersion: string): Json {
  const entries = live?.metadata.managedFields ?? [];
  const fieldsV1 = entries.flatMap((entry) => (entry.subresource ? [] : [entry.fieldsV1 ?? {}])).reduce(union, {});
  const folded = [
    { manager, operation: "Apply", apiVersion, fieldsType: "FieldsV1", fieldsV1 },
    ...entries.filter((entry) => entry.subresource),
  ];
  // As a manager would have left them before a CRD made these fields atomic.
  const parts = {
    "f:spec": { "f:struct": { "f:a": {} }, "f:atomic": { ".": {}, "f:b": {} }, "f:list": { 'v:"p"': {} } },
  };
  const early = {
    manager: "early",
    operation: dice.pick("Apply", "Update"),
    apiVersion,
    fieldsType: "FieldsV1",
    fieldsV1: parts,
  };
  return dice.pick(
    live?.kind === "Widget" ? [...entries.filter((entry) => entry.manager !== "early"), early] : folded,
    folded,
    entries.filter((entry) => entry.manager !== manager),
    [{}],
    [],
    [{ manager, operation: "Other" }],
  );
}

/** A strategic merge patch that deletes, replaces or reorders here and there. */
function withDirectives(dice: Dice, value: Json | undefined, key = ""): Json | undefined {
  if (isList(value)) {
    const items = value.map((item) => withDirectives(dice, item) as Json);
    const mergeKey = MERGE_KEYS[key];
    if (mergeKey === undefined) return items;
    const marked = items.map((item: any) =>
      dice.chance(0.15) ? { [mergeKey]: item[mergeKey], $patch: "delete" } : item,
    );
    return dice.chance(0.1) ? [...marked, { $patch: "replace" }] : marked;
  }
  if (!isObject(value)) return value;
  const patch: any = Object.fromEntries(
    Object.entries(value).map(([name, child]) => [name, withDirectives(dice, child, name)]),
  );
  if (patch.env && dice.chance(0.3)) patch["$setElementOrder/env"] = (value.env as any[]).map(({ name }) => ({ name }));
  if (key === "metadata" && !value.finalizers && dice.chance(0.15))
    patch["$deleteFromPrimitiveList/finalizers"] = ["example.test/a"];
  if (key === "strategy" && dice.chance(0.5)) patch.$retainKeys = Object.keys(value);
  if (/^(?:labels|data)$/.test(key) && dice.chance(0.15)) patch.$patch = dice.pick("replace", "delete");
  return patch;
}

const MERGE_KEYS: Record<string, string> = {
  env: "name",
  volumes: "name",
  containers: "name",
  secrets: "name",
  conditions: "type",
  ownerReferences: "uid",
};

/** One random write. It draws the same dice whatever `live` holds, so both clusters get the same write. */
export function randomWrite(dice: Dice, subject: Subject, name: string, live: ApiObject | undefined): Request {
  const { apiVersion, kind } = subject;
  const manager = dice.pick("ann", "ann", "bob", "cat");
  const query = `?fieldManager=${manager}${dice.chance(0.03) ? "&dryRun=All" : ""}`;
  const toStatus = subject.status !== undefined && dice.chance(0.2);
  const object = `${collectionOf(subject)}/${name}`;
  const path = `${object}${toStatus ? "/status" : ""}${query}`;
  const content = dice.chance(toStatus ? 0.15 : live ? 0.8 : 0.97) ? subject.content(dice, Number(name.slice(1))) : {};
  const status = dice.chance(toStatus ? 0.9 : 0.05) ? subject.status?.(dice) : undefined;
  const metadata = { ...(toStatus && dice.chance(0.7) ? { name } : metadataOf(dice, name)), ...guards(dice, live) };
  const body = {
    apiVersion,
    kind,
    metadata,
    ...(status && { status }),
    ...content,
    unknown: dice.chance(0.02) ? 1 : undefined,
  };

  if (dice.chance(live ? 0.15 : 0.01)) return request("PATCH", path, withDirectives(dice, body), STRATEGIC);
  const roll = dice.below(100);
  if (roll < 48) return request("PATCH", `${path}&force=${dice.chance(0.65)}`, body, APPLY);
  if (roll < (live ? 50 : 85)) return request("POST", collectionOf(subject) + query, body);
  if (roll < 55) return request("PUT", path, body);
  if (roll < 62) return request("PUT", path, mergePatch(live, body));
  if (roll < 72) return request("PATCH", path, body, MERGE);
  if (roll < 76) {
    const removals = Object.entries(content).map(([key, value]) => [
      key,
      isObject(value)
        ? Object.fromEntries(Object.keys(value).flatMap((each) => (dice.chance(0.3) ? [[each, null]] : [])))
        : null,
    ]);
    return request(
      "PATCH",
      path,
      { ...Object.fromEntries(removals), metadata: { finalizers: null, labels: dice.maybe(null, { a: null }) } },
      MERGE,
    );
  }
  if (roll < 83) {
    const operations = dice.some<Json>(
      { op: dice.pick("add", "replace", "remove", "test"), path: "/metadata/labels/a", value: "1" },
      dice.pick(
        { op: "add", path: "/metadata/finalizers/-", value: "example.test/a" },
        { op: "remove", path: "/metadata/finalizers/0" },
        { op: "copy", from: "/metadata/labels", path: "/metadata/annotations" },
        { op: "move", from: "/metadata/labels/b", path: "/metadata/labels/c" },
        {
          op: "replace",
          path: "/metadata/resourceVersion",
          value: dice.pick("1", live?.metadata.resourceVersion ?? "1"),
        },
      ),
    );
    return request("PATCH", path, operations, JSON_PATCH);
  }
  if (roll < 90)
    return request(
      "PATCH",
      path,
      { metadata: { managedFields: rewrittenEntries(dice, live, manager, apiVersion) } },
      MERGE,
    );
  if (roll < 94 && subject.scalable)
    return request("PATCH", `${object}/scale${query}`, { spec: { replicas: dice.pick(0, 1, 5) } }, MERGE);
  const propagationPolicy = dice.maybe("Background", "Background", "Foreground", "Orphan");
  return request("DELETE", object, { propagationPolicy, preconditions: guards(dice, live) });
}
