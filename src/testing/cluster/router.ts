import type { Refusal, Write } from "../../apiserver/index.js";
import { builtinName } from "../../apiserver/prepare.js";
import { badRequest, isRefusal, notFound, refuse } from "../../apiserver/refusal.js";
import { listAt, parseJson, stringAt, type JsonObject } from "../../model/json/json.js";
import type { Reply, Request } from "../../model/send.js";
import type { Target } from "./addressing.js";
import { bindingRefusal, bindPod } from "./binding.js";
import { kindAt, scalePaths } from "./catalog.js";
import { apiGroup, groupList, resourceList } from "./discovery.js";
import type { Lister } from "./listing.js";
import { parseWrite } from "./parse-write.js";
import { deleted, failure, json, listReply, noSuchPath, objectReply, queryOf } from "./replies.js";
import { answerReview, REVIEWS } from "./reviews.js";
import { scaleOf, scaleWrite } from "./scale.js";
import { notModelled, type Server } from "./server.js";

interface Call {
  readonly server: Server;
  readonly request: Request;
  readonly target: Target;
}

const OTHER_SUBRESOURCES =
  /^(?:finalize|token|eviction|log|exec|attach|portforward|proxy|ephemeralcontainers|resize|approval)$/;

/** Some clients refuse a version that lacks any of these fields. */
const VERSION = {
  major: "1",
  minor: "34",
  gitVersion: "v1.34.3",
  gitCommit: "",
  gitTreeState: "",
  buildDate: "1970-01-01T00:00:00Z",
  goVersion: "",
  compiler: "",
  platform: "linux/amd64",
};

const CORE_VERSIONS = { kind: "APIVersions", versions: ["v1"], serverAddressByClientCIDRs: [] };

const notAllowed = (): Reply =>
  failure(refuse(405, "MethodNotAllowed", "the server does not allow this method on the requested resource"));
const found = (document: JsonObject | undefined): Reply =>
  document === undefined ? noSuchPath() : json(200, document);

function segmentsOf(path: string): string[] | undefined {
  try {
    return path.split("/").filter(Boolean).map(decodeURIComponent);
  } catch {
    return undefined;
  }
}

/** Answers one HTTP request. */
export function route(server: Server, lister: Lister, request: Request): Reply {
  const segments = segmentsOf(request.path.split("?")[0] ?? "");
  if (segments === undefined) return failure(badRequest("the path is not valid percent-encoding"));
  const versionEnd = segments[0] === "api" ? 2 : 3;
  if (!/^apis?$/.test(segments[0] ?? "") || segments.length <= versionEnd) {
    return request.method === "GET" ? discover(server, segments) : notAllowed();
  }

  const apiVersion = segments.slice(1, versionEnd).join("/");
  const rest = segments.slice(versionEnd);
  const inNamespace = rest[0] === "namespaces" && rest.length > 2 && rest[2] !== "status" && rest[2] !== "finalize";
  const [plural = "", name = "", subresource, ...surplus] = inNamespace ? rest.slice(2) : rest;
  const review = REVIEWS.find((each) => each.apiVersion === apiVersion && each.plural === plural);
  if (review !== undefined) return request.method === "POST" ? answerReview(review, request) : notAllowed();
  if (plural === "watch") return failure(notModelled("the deprecated /watch/ paths; use ?watch=true"));
  if (/^(?:true|1)$/.test(queryOf(request).get("watch") ?? ""))
    return failure(notModelled("a watch through `send`; use `send.stream`"));
  const kind = kindAt(server.storage, apiVersion, plural);
  if (kind === undefined || surplus.length > 0) return noSuchPath();
  if (inNamespace ? !kind.namespaced : kind.namespaced && name !== "") return noSuchPath();

  const call: Call = { server, request, target: { kind, namespace: inNamespace ? (rest[1] ?? "") : "", name } };
  if (name === "") return collection(call, lister);
  if (subresource === undefined || (subresource === "status" && kind.hasStatus)) return single(call, subresource);
  if (subresource === "scale") return scale(call);
  if (subresource === "binding" && builtinName(kind) === "Pod") return binding(call);
  const known = !kind.custom && OTHER_SUBRESOURCES.test(subresource);
  return failure(known ? notModelled(`the ${subresource} subresource`) : notFound(kind, name), call.target);
}

/** The objects that a watch is for. */
export function collectionAt({ storage }: Server, { path }: Request): Target | Refusal {
  const [, apiVersion = "", namespace = "", plural = ""] =
    /^\/(?:api(?=\/v1\/)|apis)\/(v1|[^/]+\/[^/]+)(?:\/namespaces\/([^/]+))?\/([^/?]+)(?:\?|$)/.exec(path) ?? [];
  if (plural === "") return notModelled("a watch of one object's path; select it by the field metadata.name");
  const kind = kindAt(storage, apiVersion, plural);
  return kind === undefined
    ? refuse(404, "NotFound", "the server could not find the requested resource")
    : { kind, namespace, name: "" };
}

function discover({ storage }: Server, [root, first, second]: readonly string[]): Reply {
  if (root === "version") return json(200, VERSION);
  if (root === "api") return found(first ? resourceList(storage, first) : CORE_VERSIONS);
  if (root !== "apis") return noSuchPath();
  if (first === undefined) return found(groupList(storage));
  return found(second === undefined ? apiGroup(storage, first) : resourceList(storage, `${first}/${second}`));
}

function collection(call: Call, lister: Lister): Reply {
  const { server, request, target } = call;
  const everywhere = target.kind.namespaced && target.namespace === "";
  if (request.method !== "GET" && (everywhere || !/^(?:POST|DELETE)$/.test(request.method))) return notAllowed();
  if (request.method === "POST") return handleWrite(call, undefined);
  const page = lister.list(server.state, target, queryOf(request));
  if (isRefusal(page)) return failure(page);
  if (request.method === "DELETE") {
    for (const { metadata } of page.items) {
      const reply = handleWrite({ ...call, target: { ...target, name: metadata.name } }, undefined);
      if (reply.status >= 300) return reply;
    }
  }
  return listReply(page, target.kind, request);
}

function single(call: Call, subresource: "status" | undefined): Reply {
  const { server, request, target } = call;
  if (request.method === "GET") {
    const object = server.read(target) ?? notFound(target.kind, target.name);
    return isRefusal(object) ? failure(object, target) : objectReply(200, object, request);
  }
  const allowed = /^(?:PUT|PATCH)$/.test(request.method) || (request.method === "DELETE" && subresource === undefined);
  return allowed ? handleWrite(call, subresource) : notAllowed();
}

function isDryRun({ request }: Call, write: Write): boolean {
  return queryOf(request).has("dryRun") || (write.verb === "delete" && listAt(write.options, "dryRun").length > 0);
}

function handleWrite(call: Call, subresource: "status" | undefined): Reply {
  const { server, request, target } = call;
  const write = parseWrite(request, target.kind, subresource);
  if (isRefusal(write)) return failure(write);
  const result = server.write(target, write, isDryRun(call, write));
  if (result.outcome === "refused") return failure(result, target);
  if (result.outcome === "removed" && write.verb === "delete") return deleted(result.object, target.kind);
  return objectReply(result.outcome === "stored" && result.created ? 201 : 200, result.object, request);
}

function binding({ server, request, target }: Call): Reply {
  if (request.method !== "POST") return notAllowed();
  const pod = server.read(target) ?? notFound(target.kind, target.name);
  if (isRefusal(pod)) return failure(pod, target);
  const nodeName = stringAt(parseJson(request.body ?? ""), "target", "name");
  if (!nodeName) return failure(badRequest("a Binding needs target.name"));
  const refusal = bindingRefusal(pod);
  if (refusal !== undefined) return failure(refusal, target);
  if (!queryOf(request).has("dryRun")) bindPod(server, pod, nodeName);
  return json(201, { kind: "Status", apiVersion: "v1", metadata: {}, status: "Success", code: 201 });
}

function scale(call: Call): Reply {
  const { server, request, target } = call;
  const { kind, name } = target;
  const paths = scalePaths(server.storage, kind);
  const live = server.read(target);
  if (paths === undefined || live === undefined) return failure(notFound(kind, name), target);
  if (isRefusal(live)) return failure(live);
  if (request.method === "GET") return json(200, scaleOf(live, paths));
  if (!/^(?:PUT|PATCH)$/.test(request.method)) return notAllowed();
  const parsed = parseWrite(request, kind);
  const write = isRefusal(parsed) ? parsed : scaleWrite(parsed, live, kind, paths);
  const result = isRefusal(write) ? write : server.write(target, write, isDryRun(call, write));
  return result.outcome === "refused" ? failure(result, target) : json(200, scaleOf(result.object, paths));
}
