// The replies of a server that will not serve a request just now.
import { refuse } from "../../apiserver/refusal.js";
import type { Reply } from "../../model/send.js";
import { failure } from "../cluster/replies.js";

export const REFUSALS: Readonly<
  Record<"forbidden" | "throttled" | "server-error" | "lying-proxy" | "late-delivery", Reply>
> = {
  forbidden: failure(refuse(403, "Forbidden", 'forbidden: User "controller" cannot access resource at this path')),
  throttled: { status: 429, body: "Too many requests, please try again later.\n", headers: { "retry-after": "1" } },
  "server-error": failure(refuse(500, "InternalError", "etcdserver: leader changed")),
  "lying-proxy": { status: 404, body: "<html><body><h1>404 Not Found</h1></body></html>" },
  "late-delivery": { status: 504, body: "upstream request timeout" },
};
