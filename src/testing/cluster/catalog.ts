// Which kinds are served: the stable built-in ones that are stored, and those of established CRDs.
import { listAt, objectAt, stringAt, type JsonObject } from "../../model/json/json.js";
import { builtinKind } from "../../model/kinds/builtin.js";
import { CRD, isEstablished, kindsOfDefinition } from "../../model/kinds/custom.js";
import type { Kind } from "../../model/kinds/kind.js";
import { KINDS } from "../../model/kinds/table.generated.js";
import type { ApiObject } from "../../model/object.js";
import { groupOf, versionOf } from "../../model/ref.js";
import { find, indexKey, prefixOf, select, type Storage } from "./storage.js";

const isServed = (apiVersion: string, kind: string): boolean =>
  /^v\d+$/.test(versionOf(apiVersion)) && !/^Binding$|^ComponentStatus$|Review$/.test(kind);

const BUILTIN_ROWS = Object.entries(KINDS)
  .flatMap(([kind, rows]) => rows.map(([apiVersion, plural]) => ({ apiVersion, kind, plural })))
  .filter(({ apiVersion, kind }) => isServed(apiVersion, kind));
const BUILTIN_PLURALS = new Map(BUILTIN_ROWS.map(({ apiVersion, plural, kind }) => [`${apiVersion}/${plural}`, kind]));
const SCALABLE = new Set(["Deployment", "ReplicaSet", "StatefulSet", "ReplicationController"]);

const parsed = new WeakMap<JsonObject, readonly Kind[]>();

function servedBy(crd: ApiObject | undefined): readonly Kind[] {
  const spec = objectAt(crd, "spec");
  if (crd === undefined || spec === undefined || !isEstablished(crd)) return [];
  let kinds = parsed.get(spec);
  if (kinds === undefined) parsed.set(spec, (kinds = kindsOfDefinition(crd)));
  return kinds;
}

export function definitionOf(storage: Storage, kind: Pick<Kind, "plural" | "group">): ApiObject | undefined {
  return find(storage, CRD, `${kind.plural}.${kind.group}`);
}

/** The item of a CRD's `spec.versions` that describes this kind. */
export function definedVersion(storage: Storage, kind: Kind): JsonObject | undefined {
  const versions = kind.custom ? listAt(definitionOf(storage, kind), "spec", "versions") : [];
  return objectAt(versions.find((version) => stringAt(version, "name") === versionOf(kind.apiVersion)));
}

export function kindNamed(storage: Storage, apiVersion: string, kind: string): Kind | undefined {
  const builtin = builtinKind(apiVersion, kind);
  if (builtin !== undefined)
    return BUILTIN_PLURALS.get(`${apiVersion}/${builtin.plural}`) === kind ? builtin : undefined;
  const definitions = [...select(storage, "", indexKey.defining({ group: groupOf(apiVersion), kind }))];
  return definitions.flatMap(servedBy).find((each) => each.apiVersion === apiVersion);
}

export function kindAt(storage: Storage, apiVersion: string, plural: string): Kind | undefined {
  const builtin = BUILTIN_PLURALS.get(`${apiVersion}/${plural}`);
  if (builtin !== undefined) return builtinKind(apiVersion, builtin);
  const definition = definitionOf(storage, { plural, group: groupOf(apiVersion) });
  return servedBy(definition).find((each) => each.apiVersion === apiVersion);
}

/** The served kinds of one group, or of all. */
export function servedKinds(storage: Storage, group?: string): Kind[] {
  const wanted = ({ apiVersion }: { apiVersion: string }): boolean =>
    group === undefined || groupOf(apiVersion) === group;
  return [
    ...BUILTIN_ROWS.filter(wanted).flatMap(({ apiVersion, kind }) => builtinKind(apiVersion, kind) ?? []),
    ...[...select(storage, prefixOf(CRD))].flatMap(servedBy).filter(wanted),
  ];
}

/** Where a kind with a `/scale` subresource keeps its wanted and its actual number of replicas. */
export function scalePaths(storage: Storage, kind: Kind): { spec: string[]; status: string[] } | undefined {
  if (!kind.custom && SCALABLE.has(kind.kind)) return { spec: ["spec", "replicas"], status: ["status", "replicas"] };
  const scale = objectAt(definedVersion(storage, kind), "subresources", "scale");
  const path = (key: string): string[] => (stringAt(scale, key) ?? "").split(".").slice(1);
  return scale && { spec: path("specReplicasPath"), status: path("statusReplicasPath") };
}
