import { DIGEST, FRAGMENT_DIGEST, REVISION } from "../model/format.js";
import { extensible, mapValues, withKeys, withMetadata } from "../model/json/copy.js";
import { isObject } from "../model/json/json.js";
import { isSecret, type ApiObject } from "../model/object.js";
import { hash } from "./hash/hash.js";
import type { Sum } from "./hash/sum.js";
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
  return digest !== undefined && digest.startsWith(VERSION) && sum.matchesHex(digest, VERSION.length);
}

function withKeysOnly(secret: ApiObject): ApiObject {
  return isObject(secret.data) ? withKeys(secret, { data: mapValues(secret.data, () => null) }) : secret;
}

/** A request body with its digest worked out again, after its bindings were filled in. */
export function redigested(body: ApiObject): ApiObject {
  const key = [DIGEST, FRAGMENT_DIGEST].find((each) => body.metadata.annotations?.[each] !== undefined);
  if (key === undefined) return body;
  const withDigest = (digest: string): ApiObject =>
    withMetadata(body, { annotations: { ...body.metadata.annotations, [key]: digest } });
  return withDigest(digestOf(withMetadata(withDigest(""), { uid: undefined, resourceVersion: undefined })));
}

/**
 * A hash that stays the same when only the status changes, or the revision that a Deployment gets with it. The field sets
 * are most of an object's metadata, and only plans from format version 1 have them in it.
 */
export function fingerprint(object: ApiObject, form?: "with field sets"): string {
  const { annotations, managedFields } = object.metadata;
  const entries = managedFields
    ?.filter(({ subresource }) => subresource !== "status")
    .map((entry) => (form ? entry : `${entry.manager} ${entry.operation} ${entry.time}`));
  const metadata = Object.assign(extensible(object.metadata), {
    resourceVersion: undefined,
    annotations: withKeys(annotations ?? {}, { [REVISION]: undefined }),
    managedFields: entries,
  });
  // A generation stands for the spec, which is most of the object.
  return hash(
    object.metadata.generation === undefined
      ? Object.assign(extensible(object), { status: undefined, metadata })
      : metadata,
  );
}
