import { DIGEST, FRAGMENT_DIGEST, REVISION } from "../model/format.js";
import { extensible, isObject, put, type MutableJsonObject } from "../model/json/json.js";
import { isSecret, type ApiObject } from "../model/object.js";
import { hash } from "./hash/hash.js";
import type { Sum } from "./hash/lanes.js";
import { ignoredPaths, withoutIgnored } from "./ignore.js";

const VERSION = "1:";

/**
 * The digest of a body whose own digest annotation is still empty. A Secret's values stay out of it, because anybody who
 * may read metadata could test guesses against it.
 */
export function digestOf(body: ApiObject): string {
  const declared = withoutIgnored(body, ignoredPaths(body));
  return VERSION + hash(isSecret(body) ? withKeysOnly(declared) : declared);
}

export function isDigestOf(sum: Sum, digest: string | undefined): boolean {
  return digest !== undefined && digest.startsWith(VERSION) && sum.isSpelledBy(digest, VERSION.length);
}

function withKeysOnly(secret: ApiObject): ApiObject {
  if (!isObject(secret.data)) return secret;
  const keys: MutableJsonObject = {};
  for (const key in secret.data) put(keys, key, null);
  return Object.assign(extensible(secret), { data: keys });
}

/** A request body with its digest worked out again, after its bindings were filled in. */
export function redigested(body: ApiObject): ApiObject {
  const { uid: _uid, resourceVersion: _version, annotations, ...metadata } = body.metadata;
  const key = [DIGEST, FRAGMENT_DIGEST].find((each) => annotations?.[each] !== undefined);
  if (key === undefined) return body;
  const digest = digestOf({
    ...body,
    metadata: { ...metadata, name: body.metadata.name, annotations: { ...annotations, [key]: "" } },
  });
  return { ...body, metadata: { ...body.metadata, annotations: { ...annotations, [key]: digest } } };
}

/** Equal for two states of an object between which only the status moved, and with it a Deployment's revision. */
export function fingerprint(object: ApiObject): string {
  const { annotations, managedFields } = object.metadata;
  const entries = managedFields?.filter(({ subresource }) => subresource !== "status");
  const metadata = {
    ...object.metadata,
    resourceVersion: undefined,
    annotations: { ...annotations, [REVISION]: undefined },
    managedFields: entries,
  };
  // A generation stands for the spec, which is most of the object.
  return hash(object.metadata.generation === undefined ? { ...object, status: undefined, metadata } : metadata);
}
