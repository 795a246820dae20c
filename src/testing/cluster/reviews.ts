// The cluster checks no credentials, and its reviews say so: everybody is an administrator.
import { badRequest } from "../../apiserver/refusal.js";
import { isObject, parseJson, type JsonObject } from "../../model/json/json.js";
import { builtinKind } from "../../model/kinds/builtin.js";
import type { Kind } from "../../model/kinds/kind.js";
import type { Reply, Request } from "../../model/send.js";
import { failure, json } from "./replies.js";

const USER = { username: "kubeplan", groups: ["system:masters", "system:authenticated"] };
const ALL = ["*"];

const STATUSES: Readonly<Record<string, JsonObject>> = {
  TokenReview: { authenticated: true, user: USER },
  SelfSubjectReview: { userInfo: USER },
  SubjectAccessReview: { allowed: true },
  SelfSubjectAccessReview: { allowed: true },
  LocalSubjectAccessReview: { allowed: true },
  SelfSubjectRulesReview: {
    resourceRules: [{ verbs: ALL, apiGroups: ALL, resources: ALL }],
    nonResourceRules: [{ verbs: ALL, nonResourceURLs: ALL }],
    incomplete: false,
  },
};

export const REVIEWS: readonly Kind[] = Object.keys(STATUSES).flatMap(
  (kind) => builtinKind("authentication.k8s.io/v1", kind) ?? builtinKind("authorization.k8s.io/v1", kind) ?? [],
);

export function answerReview({ apiVersion, kind }: Kind, request: Request): Reply {
  const review = parseJson(request.body ?? "");
  if (!isObject(review)) return failure(badRequest("the body is not a JSON object"));
  return json(201, { metadata: {}, ...review, apiVersion, kind, status: STATUSES[kind] });
}
