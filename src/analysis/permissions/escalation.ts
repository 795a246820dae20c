// RBAC lets a writer grant only what it holds itself. Holding that is less than `escalate`, which would allow anything.
import { isObject, listAt, stringAt } from "../../model/json/json.js";
import type { Member, Wanted } from "../../plan/members/member.js";
import type { Grants } from "./grants.js";

const RBAC = "rbac.authorization.k8s.io";

export function allowGranting(member: Member, wanted: Wanted, grants: Grants): void {
  if (member.group !== RBAC) return;
  const { manifest, namespace } = member;
  const isBinding = member.kind.endsWith("Binding");
  const kind = isBinding ? (stringAt(manifest, "roleRef", "kind") ?? "") : member.kind;
  const name = isBinding ? (stringAt(manifest, "roleRef", "name") ?? "") : member.name;
  const role = wanted.byIdentity.get({
    group: RBAC,
    kind,
    namespace: kind === "Role" ? namespace : "",
    name,
  })?.manifest;
  if (role !== undefined && role.aggregationRule === undefined) {
    for (const rule of listAt(role, "rules")) if (isObject(rule)) grants.allowRule(namespace, rule);
    return;
  }
  // Its rules are not ours to know, so the right is given for this one role by name.
  const resources = [kind === "Role" ? "roles" : "clusterroles"];
  grants.allowRule(namespace, {
    apiGroups: [RBAC],
    resources,
    resourceNames: [name],
    verbs: [isBinding ? "bind" : "escalate"],
  });
}
