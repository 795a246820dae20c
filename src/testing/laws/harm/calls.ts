// What the oracles know of outside calls. They read the Secret that docs/stored-format.md describes.
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { textFromBase64 } from "../../../model/base64.js";
import { cached } from "../../../model/cache.js";
import { equal, objectAt, parseJson, stringAt, type Json, type JsonObject } from "../../../model/json/json.js";
import type { Call } from "../../../model/live.js";
import { isSecret, type ApiObject } from "../../../model/object.js";
import type { Ref } from "../../../model/ref.js";
import type { Client } from "../../cluster/types.js";
import { annotation, keyOfObject, uidOf } from "./objects.js";

export interface WantedCall {
  /** With which its keys in the Secret begin. */
  readonly stem: string;
  readonly name: string;
  readonly input: Json;
  /** The keys of the objects that it needs. */
  readonly after: readonly string[];
  /** Its undo and its id, if it has an undo. A call with the same takes over what this one has made. */
  readonly undoing: string | undefined;
}

const hashOf = cached((text: string): string => bytesToHex(sha256(utf8ToBytes(text))).slice(0, 32));

export function wantedCall({ call, id = "", input, after = [], undo }: Call, keyOf: (ref: Ref) => string): WantedCall {
  return {
    stem: hashOf(JSON.stringify([call, id])),
    name: id === "" ? call : `${call} ${id}`,
    input: JSON.parse(JSON.stringify(input ?? null)) as Json,
    after: after.map(keyOf),
    undoing: undo && JSON.stringify([undo, id]),
  };
}

export function holdsCalls(object: ApiObject): boolean {
  return isSecret(object) && /^kubeplan-[\da-f]+$/.test(object.metadata.name);
}

export function callsSecretOf(owner: ApiObject, client: Client): ApiObject | undefined {
  const isOwners = (secret: ApiObject): boolean =>
    annotation(secret, "kubeplan/owner") === keyOfObject(owner) ||
    secret.metadata.ownerReferences?.some(({ uid }) => uid === uidOf(owner)) === true;
  return client.list({ apiVersion: "v1", kind: "Secret" }).find((each) => holdsCalls(each) && isOwners(each));
}

export function recordOf(
  stem: string,
  part: "started" | "returned" | "ended",
  secret: ApiObject | undefined,
): JsonObject | undefined {
  return objectAt(parseJson(textFromBase64(stringAt(secret, "data", `${stem}.${part}`) ?? "")));
}

/** What the call returned, if it has succeeded with this input and for this owner. */
export function resultOf(
  { stem, input }: WantedCall,
  secret: ApiObject | undefined,
  owner: ApiObject,
): { readonly value: Json | undefined } | undefined {
  const hasSucceeded =
    recordOf(stem, "ended", secret)?.ownerUid === uidOf(owner) &&
    recordOf(stem, "returned", secret) !== undefined &&
    equal(recordOf(stem, "started", secret)?.input ?? null, input);
  return hasSucceeded ? { value: recordOf(stem, "returned", secret)?.value } : undefined;
}

/** What an earlier owner's orphan deletion has left is nobody's to undo. */
export function awaitsUndo(stem: string, secret: ApiObject | undefined, owner: ApiObject): boolean {
  const started = recordOf(stem, "started", secret);
  return (
    started !== undefined &&
    (started.ownerUid ?? uidOf(owner)) === uidOf(owner) &&
    recordOf(stem, "ended", secret)?.undone !== true
  );
}
