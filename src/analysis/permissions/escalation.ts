// RBAC lets a writer grant only what it holds itself. Holding that is less than `escalate`, which would allow anything.
import { isObject, listAt, stringAt } from "../../model/json/json.js";
import type { Member, Wanted } from "../../plan/input/member.js";
import type { WholeRule } from "./grants.js";

const RBAC = "rbac.authorization.k8s.io";

export function toGrantRoles(member: Member, wanted: Wanted): WholeRule[] {
  if (member.group !== RBAC) return [];
  const { manifest, namespace } = member;
  const isBinding = member.kind.endsWith("Binding");
  const kind = isBinding ? (stringAt(manifest, "roleRef", "kind") ?? "") : member.kind;
  const name = isBinding ? (stringAt(manifest, "roleRef", "name") ?? "") : member.name;
  const role = wanted.get({
    group: RBAC,
    kind,
    namespace: kind === "Role" ? namespace : "",
    name,
  })?.manifest;
  if (role !== undefined && role.aggregationRule === undefined)
    return listAt(role, "rules")
      .filter(isObject)
      .map((rule) => ({ namespace: rule.nonResourceURLs ? "" : namespace, rule }));
  // Its rules are not ours to know, so the right is given for this one role by name.
  const resources = [kind === "Role" ? "roles" : "clusterroles"];
  const verbs = [isBinding ? "bind" : "escalate"];
  return [{ namespace, rule: { apiGroups: [RBAC], resources, resourceNames: [name], verbs } }];
}
