import type { Refusal, Write } from "../../apiserver/index.js";
import { badRequest, forbidden, refuse, required, unsupported } from "../../apiserver/refusal.js";
import type { Cause } from "../../apiserver/request.js";
import { pruned } from "../../apiserver/stored-form.js";
import { equal, isList, isObject, parseJson, type Json, type JsonObject } from "../../model/json/json.js";
import type { Kind } from "../../model/kinds/kind.js";
import type { Request } from "../../model/send.js";
import { header, managerOf, queryOf } from "./replies.js";
import { notModelled } from "./server.js";

type Verb = Exclude<Write["verb"], "scale" | "delete">;

const MAX_BODY_BYTES = 3 * 1024 * 1024;

const YAML_BODIES = "YAML bodies through `send`; send JSON, or use `serve`";

const badOption = (cause: Cause): Refusal =>
  refuse(422, "Invalid", `the request's options are invalid: ${cause.field}: ${cause.message}`, [cause]);

/** The write that a POST, PUT, PATCH or DELETE asks for. */
export function parseWrite(request: Request, kind: Kind, subresource?: "status"): Write | Refusal {
  const query = queryOf(request);
  const text = request.body ?? "";
  if (text.length > MAX_BODY_BYTES)
    return refuse(413, "RequestEntityTooLarge", `Request entity too large: limit is ${MAX_BODY_BYTES}`);
  if ((query.get("dryRun") ?? "All") !== "All") return badOption(unsupported("dryRun", 'supported values: "All"'));
  const body = parseJson(text);
  if (request.method === "DELETE") {
    if (text === "") return { verb: "delete", options: deleteOptionsIn(query) };
    return isObject(body) ? { verb: "delete", options: body } : badRequest("the body is not DeleteOptions");
  }

  const verb = verbOf(request, kind);
  if (typeof verb !== "string") return verb;
  if (verb === "apply" && !query.get("fieldManager"))
    return badOption(required("fieldManager", "is required for apply patch"));
  if (verb !== "apply" && request.method === "PATCH" && query.has("force")) {
    return badOption(forbidden("force", "may not be specified for non-apply patch"));
  }
  const manager = managerOf(request);
  if (verb === "json-patch")
    return isList(body) ? { verb, body, manager, subresource } : badRequest("a JSON patch is a list");
  if (verb === "apply" && body === undefined && /^[\w#-]/.test(text)) return notModelled(YAML_BODIES);
  if (!isObject(body)) return badRequest("the body is not a JSON object");
  if (verb === "apply")
    return { verb, body, manager, subresource, force: /^(?!false$|0$)/i.test(query.get("force") ?? "false") };
  if (query.get("fieldValidation") === "Strict" && hasUnknownField(withoutDirectives(body, verb), kind)) {
    const message = "strict decoding error: unknown field";
    return request.method === "PATCH" ? refuse(422, "Invalid", message) : badRequest(message);
  }
  return { verb, body, manager, subresource };
}

function deleteOptionsIn(query: URLSearchParams): JsonObject {
  const grace = Number.parseInt(query.get("gracePeriodSeconds") ?? "");
  return { propagationPolicy: query.get("propagationPolicy"), gracePeriodSeconds: Number.isNaN(grace) ? null : grace };
}

function withoutDirectives(body: Json, verb: Verb): Json {
  if (verb !== "strategic-merge-patch") return body;
  return JSON.parse(JSON.stringify(body, (key, value: Json) => (key.startsWith("$") ? undefined : value))) as Json;
}

function hasUnknownField(body: Json, { schema }: Kind): boolean {
  return !equal(pruned(body, schema, true), pruned(body, schema, false));
}

function verbOf(request: Request, kind: Kind): Verb | Refusal {
  const [type = ""] = header(request, "content-type").split(";");
  if (request.method !== "PATCH" && (type === "" || type === "application/json")) {
    return request.method === "POST" ? "create" : "update";
  }
  if (request.method === "PATCH") {
    if (type === "application/apply-patch+yaml") return "apply";
    if (type === "application/merge-patch+json") return "merge-patch";
    if (type === "application/json-patch+json") return "json-patch";
    if (type === "application/strategic-merge-patch+json" && !kind.custom) return "strategic-merge-patch";
  }
  if (request.method !== "PATCH" && type === "application/yaml") return notModelled(YAML_BODIES);
  return refuse(415, "UnsupportedMediaType", `the body of the request was in an unknown format: ${type}`);
}
