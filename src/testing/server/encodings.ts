// The encodings that HTTP clients use besides JSON, which is all that the cluster behind `Send` takes.
import { parse, type Tags } from "yaml";
import type { Refusal } from "../../apiserver/index.js";
import { badRequest, refuse } from "../../apiserver/refusal.js";
import { objectAt, parseJson } from "../../model/json/json.js";
import { KINDS } from "../../model/kinds/table.generated.js";
import type { Reply, Request } from "../../model/send.js";
import { messageOf } from "../../model/thrown.js";
import { header } from "../cluster/replies.js";
import { notModelled } from "../cluster/server.js";
import type * as Codec from "./protobuf/codec.js";

/** How replies are written for one request. */
export interface Encoder {
  readonly reply: (reply: Reply) => { readonly type?: string; readonly body: string | Buffer };
  readonly streamType: string;
  readonly event: (line: string) => string | Buffer;
}

const PROTOBUF = "application/vnd.kubernetes.protobuf";
const AS_JSON: Encoder = { reply: ({ body }) => ({ body }), streamType: "application/json", event: (line) => line };
const BUILTIN = new Set(Object.values(KINDS).flatMap((rows) => rows.map(([apiVersion]) => apiVersion)));

/** Most clients speak JSON, and never pay for the library and its table. */
const loadProtobuf = (): Promise<typeof Codec> => import("./protobuf/codec.js");

/** The request with its body as JSON. */
export async function withJsonBody(request: Request, bytes: Buffer): Promise<Request | Refusal> {
  const type = header(request, "content-type");
  const as = (body: string, jsonType = type): Request => ({
    ...request,
    headers: { ...request.headers, "content-type": jsonType },
    body,
  });
  const isProtobuf = type.startsWith(PROTOBUF);
  try {
    if (bytes.length > 0 && isProtobuf) {
      const object = (await loadProtobuf()).decodeObject(bytes);
      if (object !== undefined) return as(JSON.stringify(object), "application/json");
      // The cluster says why: it does not model the subresource, or a custom resource has no protobuf form.
      return as("{}");
    }
    if (!/^application\/(?:apply-patch\+)?yaml/.test(type)) return as(bytes.toString());
    return as(yamlAsJson(bytes.toString()), type.replace("application/yaml", "application/json"));
  } catch (error) {
    return badRequest(`error decoding ${isProtobuf ? "protobuf" : "YAML"}: ${messageOf(error)}`);
  }
}

/** The server reads YAML 1.1, but leaves dates and numbers in base 60 as text. */
const withoutTimes = (tags: Tags): Tags =>
  tags.filter((tag) => typeof tag === "string" || (tag.format !== "TIME" && !tag.tag.endsWith(":timestamp")));

function yamlAsJson(text: string): string {
  if (text === "" || parseJson(text) !== undefined) return text;
  return JSON.stringify(
    parse(text, { version: "1.1", customTags: withoutTimes, uniqueKeys: false, logLevel: "error" }),
  );
}

/** The first of the accepted types that the request's kind can be written in. */
export async function encoderFor(request: Request): Promise<Encoder | Refusal> {
  const accepted = header(request, "accept").split(/,\s*/);
  const apiVersion = /^\/(?:api|apis(?=\/[^/]+\/))\/(v1|[^/]+\/[^/]+)\/[^/?]/.exec(request.path)?.[1];
  for (const type of accepted.filter((each) => !/yaml|cbor|as=Table/.test(each))) {
    if (!type.startsWith(PROTOBUF)) return AS_JSON;
    // Discovery is always JSON. A client reads the type of each reply.
    if (apiVersion === undefined) return AS_JSON;
    if (BUILTIN.has(apiVersion) || type.includes("as=PartialObjectMetadata")) return asProtobuf(await loadProtobuf());
  }
  return accepted.some((type) => /yaml|as=Table/.test(type))
    ? notModelled("replies as YAML or as a Table")
    : refuse(406, "NotAcceptable", "only the following media types are accepted: application/json");
}

function asProtobuf({ encodeObject, encodeEvent }: typeof Codec): Encoder {
  return {
    reply: ({ body }) => {
      const encoded = encodeObject(objectAt(parseJson(body)) ?? {});
      return encoded ? { type: PROTOBUF, body: encoded } : { body };
    },
    streamType: `${PROTOBUF};stream=watch`,
    event: (line) => encodeEvent(objectAt(parseJson(line)) ?? {}),
  };
}
