import * as t from "io-ts";
import { cached } from "../cache.js";
import { isList, isObject, type Json, type JsonObject } from "../json/json.js";
import type { ApiObject, Labels } from "../object.js";
import { ApiVersion, guard, KindName, list, Name, Namespace, open, text } from "./codecs.js";

function isStrings(value: unknown): value is Labels {
  if (!isObject(value)) return false;
  for (const key in value) if (typeof value[key] !== "string") return false;
  return true;
}

const Strings = new t.Type("a map of strings", isStrings, t.record(t.string, t.string).validate, t.identity);

/** The server stores any text in these, so a live object may have any. */
const AnyText = text("a text", /./s);
const OwnerReference = open(
  { apiVersion: AnyText, kind: AnyText, name: AnyText },
  { uid: t.string, controller: t.boolean },
);

const isTextOrNothing = (value: unknown): boolean => typeof value === "string" || value === undefined || value === null;

/** What is in `fieldsV1` is read leniently, where it is used. */
const ManagedFieldsEntry = guard(
  "an object whose manager, operation, apiVersion, subresource and time are strings",
  (value): value is JsonObject =>
    isObject(value) &&
    isTextOrNothing(value.manager) &&
    isTextOrNothing(value.operation) &&
    isTextOrNothing(value.apiVersion) &&
    isTextOrNothing(value.subresource) &&
    isTextOrNothing(value.time),
);

/** `isUsual` must accept nothing that this refuses. */
const Metadata = open(
  { name: Name },
  {
    namespace: Namespace,
    uid: t.string,
    resourceVersion: t.string,
    generation: t.number,
    creationTimestamp: t.string,
    deletionTimestamp: t.string,
    labels: Strings,
    annotations: Strings,
    finalizers: list(t.string),
    ownerReferences: list(OwnerReference),
    managedFields: list(ManagedFieldsEntry),
  },
);

/** The fields that kubeplan itself relies on. The rest is the server's to judge. */
export const ObjectCodec = t.type(
  { apiVersion: ApiVersion, kind: KindName, metadata: Metadata },
  "a Kubernetes object",
);

const isApiVersion = cached(ApiVersion.is);
const isKindName = cached(KindName.is);
const isNamespace = cached(Namespace.is);

/** A quick check for the usual live object. If it returns false, `ObjectCodec` decides. */
export function isUsual(object: JsonObject): object is ApiObject {
  const { apiVersion, kind, metadata } = object;
  if (typeof apiVersion !== "string" || typeof kind !== "string" || !isObject(metadata)) return false;
  for (const key in metadata) if (!isUsualField(key, metadata[key])) return false;
  return isApiVersion(apiVersion) && isKindName(kind) && Name.is(metadata.name);
}

function isUsualField(key: string, value: Json | undefined): boolean {
  switch (key) {
    case "name":
    case "uid":
    case "resourceVersion":
    case "creationTimestamp":
      return typeof value === "string";
    case "namespace":
      return typeof value === "string" && isNamespace(value);
    case "generation":
      return typeof value === "number";
    case "labels":
    case "annotations":
      return isStrings(value);
    case "ownerReferences":
      return isList(value) && value.every(isUsualReference);
    case "managedFields":
      return isList(value) && value.every(ManagedFieldsEntry.is);
    default:
      return false;
  }
}

function isUsualReference(reference: Json): boolean {
  if (!isObject(reference)) return false;
  const { apiVersion, kind, name, uid, controller = false } = reference;
  if (typeof apiVersion !== "string" || typeof kind !== "string" || typeof name !== "string") return false;
  const isNamed = isApiVersion(apiVersion) && isKindName(kind) && Name.is(name);
  return isNamed && typeof uid === "string" && typeof controller === "boolean";
}
