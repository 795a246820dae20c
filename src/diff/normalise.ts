// Brings a manifest into the one form that is digested, compared and sent.
import { toBase64 } from "../model/base64.js";
import type { FieldError } from "../model/decode/input-error.js";
import { NEVER_DECLARED } from "../model/format.js";
import { extensible, withKeys } from "../model/json/copy.js";
import {
  isEmpty,
  isObject,
  objectAt,
  put,
  words,
  type JsonObject,
  type MutableJsonObject,
} from "../model/json/json.js";
import type { Kind } from "../model/kinds/kind.js";
import { childSchema } from "../model/kinds/schema.js";
import { isSecret, type ApiObject, type Metadata } from "../model/object.js";
import { Cleaner } from "./clean.js";

interface Normalised<T> {
  readonly value: T;
  /** Why the server would refuse it. */
  readonly malformed: FieldError | undefined;
}

const SERVER_SET = words(`
  uid resourceVersion generation creationTimestamp deletionTimestamp deletionGracePeriodSeconds managedFields selfLink`);

const WITHOUT_NEVER_DECLARED = Object.fromEntries(NEVER_DECLARED.map((key) => [key, undefined]));

/** Throws for what JSON cannot carry, so call it in `tryWalk`. `namespace` is where the object will live, or empty. */
export function normalise(manifest: ApiObject, kind: Kind, namespace: string): Normalised<ApiObject> {
  return cleaned(declaredPart(manifest, kind, namespace), kind);
}

/** The second half of `normalise`, which walks the whole object. */
export function cleaned(declared: ApiObject, kind: Kind): Normalised<ApiObject> & { readonly mayHaveMarks: boolean } {
  const cleaner = new Cleaner(kind.custom ? "custom" : "builtin");
  const value = cleaner.resource(declared, kind.schema) as ApiObject;
  return {
    value: isSecret(value) ? withEncodedData(value) : value,
    malformed: cleaner.malformed(),
    mayHaveMarks: cleaner.mayHaveMarks,
  };
}

export function normaliseStatus(status: unknown, kind: Kind): Normalised<JsonObject> {
  const cleaner = new Cleaner("status");
  const value = cleaner.value(status, childSchema(kind.schema, "status"));
  return { value: isObject(value) ? value : {}, malformed: cleaner.malformed("status") };
}

/** Most manifests hold nothing that the server sets, and need no copy. */
function isAsDeclared({ metadata, status, aggregationRule }: ApiObject, namespace: string): boolean {
  if (status !== undefined || aggregationRule !== undefined || metadata.namespace !== (namespace || undefined))
    return false;
  for (const key in metadata) if (SERVER_SET.has(key)) return false;
  return !hasNeverDeclared(metadata);
}

function hasNeverDeclared({ annotations }: Metadata): boolean {
  return annotations !== undefined && NEVER_DECLARED.some((key) => key in annotations);
}

/** The first half of `normalise`: the manifest in its namespace, without what the server sets. */
export function declaredPart(manifest: ApiObject, kind: Kind, namespace: string): ApiObject {
  if (isAsDeclared(manifest, namespace)) return manifest;
  const declared: MutableJsonObject = {};
  for (const key in manifest) if (!isDiscarded(manifest, key, kind)) put(declared, key, manifest[key]);
  declared.metadata = declaredMetadata(manifest.metadata, namespace);
  return declared as ApiObject;
}

function isDiscarded(manifest: ApiObject, key: string, kind: Kind): boolean {
  if (key === "status") return kind.hasStatus || !kind.custom;
  // The control plane fills an aggregated role's rules, and each forced apply of our own would wipe them.
  return key === "rules" && !kind.custom && kind.kind === "ClusterRole" && isObject(manifest.aggregationRule);
}

function declaredMetadata(metadata: Metadata, namespace: string): JsonObject {
  const declared: MutableJsonObject = {};
  for (const key in metadata) if (!SERVER_SET.has(key) && key !== "namespace") put(declared, key, metadata[key]);
  if (namespace !== "") declared.namespace = namespace;
  if (hasNeverDeclared(metadata)) declared.annotations = withKeys(metadata.annotations ?? {}, WITHOUT_NEVER_DECLARED);
  return declared;
}

/** Owning `stringData.X` is not owning `data.X`: drift would go unseen, and a dropped key would stay. */
function withEncodedData(secret: ApiObject): ApiObject {
  const plain = objectAt(secret, "stringData");
  if (plain === undefined) return secret;
  const { stringData: _, ...rest } = secret;
  if (isEmpty(plain)) return rest;
  return Object.assign(rest, { data: inBase64(plain, objectAt(secret, "data")) });
}

/** A Secret's `data`, with the values of `stringData` laid over it. */
export function inBase64(stringData: JsonObject, data?: JsonObject): JsonObject {
  const encoded: MutableJsonObject = extensible(data);
  for (const key in stringData) {
    const value = stringData[key];
    if (value !== undefined) put(encoded, key, typeof value === "string" ? toBase64(value) : value);
  }
  return encoded;
}
