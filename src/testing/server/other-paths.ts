// What HTTP clients ask for that the cluster behind `Send` does not know: health, OpenAPI, and older forms of a watch.
import { listAt, parseJson, stringAt, type Json, type JsonObject } from "../../model/json/json.js";
import { groupOf, versionOf } from "../../model/ref.js";
import type { Reply, Request } from "../../model/send.js";
import { header, json, noSuchPath, queryOf } from "../cluster/replies.js";

type Get = (path: string) => Promise<Reply>;

const INFO = { title: "Kubernetes", version: "unversioned" };

const ok = (type: string, body: string): Reply => ({ status: 200, headers: { "content-type": type }, body });

/** The reply to a path outside the API, if it is one. */
export async function outsideTheApi(request: Request, get: Get): Promise<Reply | undefined> {
  const [path = ""] = request.path.split("?");
  if (/^\/(?:healthz|livez|readyz)(?:\/|$)/.test(path)) return ok("text/plain", "ok");
  // The documents have no schemas. kubectl and Helm then leave validation to the server, and patch by their own types.
  if (path === "/openapi/v2")
    return header(request, "accept").includes("+protobuf")
      ? ok("application/octet-stream", "")
      : json(200, { swagger: "2.0", info: INFO, paths: {}, definitions: {} });
  if (/^\/openapi\/v3\/?$/.test(path)) return json(200, await documentList(get));
  return path.startsWith("/openapi/v3/") ? document(path.slice("/openapi/v3".length), get) : undefined;
}

async function documentList(get: Get): Promise<JsonObject> {
  const versions = listAt(parseJson((await get("/apis")).body), "groups").flatMap((group) => listAt(group, "versions"));
  const paths = ["api/v1", ...versions.map((version) => `apis/${stringAt(version, "groupVersion")}`)];
  return { paths: Object.fromEntries(paths.map((path) => [path, { serverRelativeURL: `/openapi/v3/${path}` }])) };
}

/** Clients look for `fieldValidation` among the parameters of a kind's PATCH. */
async function document(prefix: string, get: Get): Promise<Reply> {
  const discovered = parseJson((await get(prefix)).body);
  const apiVersion = stringAt(discovered, "groupVersion");
  if (apiVersion === undefined) return noSuchPath();
  const paths = listAt(discovered, "resources").flatMap((resource): [string, Json][] => {
    const [name = "", kind] = [stringAt(resource, "name"), stringAt(resource, "kind")];
    const scope = (resource as JsonObject).namespaced ? "/namespaces/{namespace}" : "";
    const patch = {
      "x-kubernetes-group-version-kind": { group: groupOf(apiVersion), version: versionOf(apiVersion), kind },
      parameters: ["dryRun", "fieldValidation"].map((each) => ({
        name: each,
        in: "query",
        schema: { type: "string" },
      })),
    };
    return name.includes("/") ? [] : [[`${prefix}${scope}/${name}/{name}`, { patch }]];
  });
  return json(200, { openapi: "3.0.0", info: INFO, paths: Object.fromEntries(paths), components: { schemas: {} } });
}

/** A watch as `GET collection?watch=true`, however it was asked for. Returns nothing for any other request. */
export function asWatch(request: Request): Request | undefined {
  const query = queryOf(request);
  const [, root, old, collection, name] =
    /^(\/api\/v1|\/apis\/[^/]+\/[^/]+)(\/watch)?((?:\/namespaces\/[^/?]+)?\/[^/?]+)(?:\/([^/?]+))?\/?(?:\?|$)/.exec(
      request.path,
    ) ?? [];
  const isAsked = old !== undefined || !/^(?:false|0)$/i.test(query.get("watch") ?? "false");
  if (request.method !== "GET" || root === undefined || !isAsked) return undefined;
  query.set("watch", "true");
  if (name !== undefined) query.set("fieldSelector", `metadata.name=${name}`);
  return { ...request, path: `${root}${collection}?${query.toString()}` };
}
