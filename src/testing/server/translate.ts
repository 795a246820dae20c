// What HTTP clients send that the cluster behind `Send` does not take: other encodings, and paths outside the API.
import { parse, type Tags } from "yaml";
import { badRequest } from "../../apiserver/refusal.js";
import { parseJson } from "../../model/json/json.js";
import type { Reply, Request } from "../../model/send.js";
import { messageOf } from "../../model/thrown.js";
import { failure, header } from "../cluster/replies.js";
import { notModelled } from "../cluster/server.js";

const BINARY = /^application\/(?:vnd\.kubernetes\.protobuf|(?:apply-patch\+)?cbor)/;
const SPEAK_JSON =
  "protobuf or CBOR. Tell the client to speak JSON: ContentType in client-go, or --kube-api-content-type=application/json";

/** The request as the cluster takes it, or the reply if the cluster has no part in it. */
export function translate(request: Request): Request | Reply {
  const [path = ""] = request.path.split("?");
  if (/^\/(?:healthz|livez|readyz)$/.test(path)) return ok("text/plain", "ok");
  const accepted = header(request, "accept").split(/,\s*/);
  // kubectl applies nothing until it has this document. No bytes are a document without schemas, so it leaves
  // validation to the server and computes patches from its own types.
  if (path === "/openapi/v2" && accepted.some((type) => type.endsWith("+protobuf")))
    return ok("application/octet-stream", "");
  if (path.startsWith("/openapi/")) return failure(notModelled("OpenAPI"));

  const type = header(request, "content-type");
  if ((request.body && BINARY.test(type)) || accepted.every((each) => BINARY.test(each)))
    return failure(notModelled(SPEAK_JSON));
  if (accepted.every((each) => /yaml|as=Table/.test(each)))
    return failure(notModelled("replies as YAML or as a Table"));
  return /^application\/(?:apply-patch\+)?yaml/.test(type) ? fromYaml(request, type) : request;
}

const ok = (type: string, body: string): Reply => ({ status: 200, headers: { "content-type": type }, body });

/** The server reads YAML 1.1, but leaves dates and numbers in base 60 as text. */
const withoutTimes = (tags: Tags): Tags =>
  tags.filter((tag) => typeof tag === "string" || (tag.format !== "TIME" && !tag.tag.endsWith(":timestamp")));

function fromYaml(request: Request, type: string): Request | Reply {
  const { body = "" } = request;
  const headers = { ...request.headers, "content-type": type.replace("application/yaml", "application/json") };
  if (body === "" || parseJson(body) !== undefined) return { ...request, headers };
  try {
    const value: unknown = parse(body, {
      version: "1.1",
      customTags: withoutTimes,
      uniqueKeys: false,
      logLevel: "error",
    });
    return { ...request, headers, body: JSON.stringify(value) };
  } catch (error) {
    return failure(badRequest(`error decoding YAML: ${messageOf(error)}`));
  }
}
