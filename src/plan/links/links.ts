import { DEPENDS_ON } from "../../model/format.js";
import { isEmpty, objectAt } from "../../model/json/json.js";
import { CRD } from "../../model/kinds/custom.js";
import type { Kind } from "../../model/kinds/kind.js";
import { hasLabels, type ApiObject, type Labels } from "../../model/object.js";
import { identityOf, type GroupKind, type Identity } from "../../model/ref.js";
import { cached } from "../../model/cache.js";
import type { Context } from "../context.js";
import { RULES_BY_KIND } from "./builtin.js";
import { callerLinks, dependsOnLinks, ownerLinks } from "./declared.js";
import { CONTAINED, DEFINED, link, SERVED, type Link } from "./link.js";
import { podLinks, podTemplatePath } from "./pods.js";

/** The objects among which a Service's selector is resolved: the wanted ones, or the live ones. */
export interface Neighbours {
  readonly get: (identity: Identity) => ApiObject | undefined;
  readonly ofKind: (groupKind: GroupKind, namespace: string) => readonly ApiObject[];
}

const SERVERS: readonly GroupKind[] = [
  { group: "apps", kind: "Deployment" },
  { group: "apps", kind: "StatefulSet" },
  { group: "apps", kind: "DaemonSet" },
  { group: "apps", kind: "ReplicaSet" },
  { group: "", kind: "Pod" },
];

/** Everything that an object refers to. */
export function linksOf(object: ApiObject, type: Kind, neighbours: Neighbours, context: Context): readonly Link[] {
  const { namespace = "", ownerReferences, annotations } = object.metadata;
  const links: Link[] = [];
  if (type.custom && type.plural !== undefined)
    links.push(link(DEFINED, CRD.group, CRD.kind, "", `${type.plural}.${type.group}`));

  const template = podTemplatePath(object, type);
  const pod = template && objectAt(object, ...template, "spec");
  if (pod !== undefined) podLinks(pod, namespace, type.custom, links);

  const known = RULES_BY_KIND.get(type.kind);
  if (known?.group === type.group) {
    for (const rule of known.rules) {
      for (const found of rule(object, namespace)) {
        links.push(found);
        if (known.callsPods) links.push(...serversOf(found, neighbours));
      }
    }
  }

  if (ownerReferences !== undefined) links.push(...ownerLinks(object, namespace, context));
  if (annotations?.[DEPENDS_ON] !== undefined) links.push(...(dependsOnLinks(object, context) ?? []));
  if (context.options.dependencies !== undefined) links.push(...callerLinks(object, namespace, context));
  const contained = containedIn(namespace);
  return links.length === 0 ? contained : contained.concat(links);
}

/** Most objects have no other link, and share this list. */
const containedIn = cached((namespace): readonly Link[] =>
  namespace === "" ? [] : [link(CONTAINED, "", "Namespace", "", namespace)],
);

function serversOf(service: Link, neighbours: Neighbours): Link[] {
  const selector = objectAt(neighbours.get(service), "spec", "selector") as Labels | undefined;
  if (selector === undefined || isEmpty(selector)) return [];
  return SERVERS.flatMap((groupKind) =>
    neighbours.ofKind(groupKind, service.namespace).flatMap((workload) => {
      const labels = objectAt(workload, ...(podTemplatePath(workload, groupKind) ?? []), "metadata", "labels");
      return hasLabels(labels as Labels | undefined, selector)
        ? [{ ...identityOf(workload), apiVersion: undefined, bond: SERVED }]
        : [];
    }),
  );
}
