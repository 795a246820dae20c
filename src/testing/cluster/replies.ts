import { builtinName } from "../../apiserver/prepare.js";
import type { Refusal } from "../../apiserver/request.js";
import { asRead } from "../../apiserver/service.js";
import type { JsonObject } from "../../model/json/json.js";
import type { Kind } from "../../model/kinds/kind.js";
import type { ApiObject } from "../../model/object.js";
import type { Reply, Request } from "../../model/send.js";
import type { Target } from "./addressing.js";
import type { Page } from "./listing.js";

/** The kinds whose DELETE answers with the object. The others answer with a Status. */
const RETURNS_DELETED = new Set([
  "Pod",
  "PodTemplate",
  "Service",
  "ServiceAccount",
  "ResourceQuota",
  "PersistentVolume",
  "PersistentVolumeClaim",
  "StorageClass",
  "CSIDriver",
  "CSINode",
  "VolumeAttachment",
  "VolumeAttributesClass",
  "Namespace",
]);

export function header({ headers }: Request, name: string): string {
  for (const key in headers) if (key.toLowerCase() === name) return headers[key] ?? "";
  return "";
}

export function queryOf({ path }: Request): URLSearchParams {
  return new URLSearchParams(/\?.*/s.exec(path)?.[0]);
}

/** The field manager of a write, as the server chooses it. */
export function managerOf(request: Request): string {
  return queryOf(request).get("fieldManager") || header(request, "user-agent").split("/")[0] || "unknown";
}

export function json(status: number, body: JsonObject): Reply {
  return { status, body: JSON.stringify(body), headers: { "content-type": "application/json" } };
}

/** A path that nothing serves gets no Status. */
export const noSuchPath = (): Reply => ({
  status: 404,
  body: "404 page not found\n",
  headers: { "content-type": "text/plain; charset=utf-8" },
});

function status(code: number, fields: JsonObject): Reply {
  return json(code, { kind: "Status", apiVersion: "v1", metadata: {}, ...fields });
}

export function failure({ status: code, reason, message, causes, about }: Refusal, target?: Target): Reply {
  const subject = target && {
    name: target.name || undefined,
    group: target.kind.group || undefined,
    kind: code === 422 ? target.kind.kind : target.kind.plural,
  };
  const details = {
    ...(about ?? subject),
    causes: causes.length > 0 ? causes.map((cause) => ({ ...cause })) : undefined,
  };
  return status(code, { status: "Failure", message, reason: reason || undefined, details, code });
}

export function deleted(object: ApiObject, kind: Kind): Reply {
  if (RETURNS_DELETED.has(builtinName(kind))) return json(200, asRead(object));
  const { name, uid } = object.metadata;
  return status(200, { status: "Success", details: { name, group: kind.group || undefined, kind: kind.plural, uid } });
}

const wantsMetadata = (request: Request): boolean => header(request, "accept").includes("as=PartialObjectMetadata");

const metadataOnly = ({ metadata }: ApiObject): JsonObject => ({
  kind: "PartialObjectMetadata",
  apiVersion: "meta.k8s.io/v1",
  metadata,
});

/** An object in a watch event. */
export const asWatched = (object: ApiObject, request: Request): JsonObject =>
  wantsMetadata(request) ? metadataOnly(object) : asRead(object);

export function objectReply(code: number, object: ApiObject, request: Request): Reply {
  if (wantsMetadata(request)) return json(code, metadataOnly(object));
  const asStored = request.method === "DELETE" || /\/status(?:\?|$)/.test(request.path);
  return json(code, asStored ? object : asRead(object));
}

export function listReply({ items, metadata }: Page, { kind, apiVersion, custom }: Kind, request: Request): Reply {
  if (wantsMetadata(request)) {
    const type = { kind: "PartialObjectMetadataList", apiVersion: "meta.k8s.io/v1" };
    return json(200, { ...type, metadata, items: items.map(metadataOnly) });
  }
  // The items of a built-in list do not say what they are.
  const shown = custom ? items : items.map((item) => ({ ...asRead(item), apiVersion: undefined, kind: undefined }));
  return json(200, { kind: `${kind}List`, apiVersion, metadata, items: shown });
}
