import { selects } from "../../../apiserver/label-selector.js";
import { shortHash } from "../../../model/format.js";
import { canonical, listAt, numberAt, objectAt, stringAt } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import type { Client } from "../types.js";
import { alive, is, type Builtin } from "./builtin.js";

const REVISION = "controller-revision-hash";

/** Gives a StatefulSet its Pods and claims. Unlike the real controller, it replaces all outdated Pods at once. */
export const statefulPods: Builtin = {
  name: "stateful-pods",
  watches: ({ before, after, object }) =>
    is(object, "StatefulSet", "apps")
      ? before?.metadata.generation !== after?.metadata.generation
      : is(object, "Pod") && after === undefined,
  react: ({ object }, client) => {
    const name = object.kind === "Pod" ? object.metadata.name.replace(/-\d+$/, "") : object.metadata.name;
    const set = alive(client, {
      apiVersion: "apps/v1",
      kind: "StatefulSet",
      namespace: object.metadata.namespace,
      name,
    });
    if (set === undefined) return;
    const replicas = numberAt(set, "spec", "replicas") ?? 1;
    for (let ordinal = 0; ordinal < replicas; ordinal++) keepPod(set, `${name}-${ordinal}`, client);
    for (const pod of client.list({ apiVersion: "v1", kind: "Pod", namespace: set.metadata.namespace })) {
      const [, stem, ordinal] = /^(.*)-(\d+)$/.exec(pod.metadata.name) ?? [];
      const isOurs =
        pod.metadata.ownerReferences?.some(({ uid }) => uid === set.metadata.uid) ??
        selects(objectAt(set, "spec", "selector") ?? {}, pod.metadata.labels);
      if (stem !== name || !isOurs || Number(ordinal) < replicas) continue;
      client.delete(pod);
      if (deletesClaims(set, "whenScaled"))
        for (const each of listAt(set, "spec", "volumeClaimTemplates"))
          client.delete({
            apiVersion: "v1",
            kind: "PersistentVolumeClaim",
            namespace: set.metadata.namespace,
            name: `${stringAt(each, "metadata", "name")}-${pod.metadata.name}`,
          });
    }
  },
};

function deletesClaims(set: ApiObject, when: "whenScaled" | "whenDeleted"): boolean {
  return stringAt(set, "spec", "persistentVolumeClaimRetentionPolicy", when) === "Delete";
}

function keepPod(set: ApiObject, name: string, client: Client): void {
  const { namespace, uid = "" } = set.metadata;
  const template = objectAt(set, "spec", "template") ?? {};
  const ownerReferences = [
    {
      apiVersion: "apps/v1",
      kind: "StatefulSet",
      name: set.metadata.name,
      uid,
      controller: true,
      blockOwnerDeletion: true,
    },
  ];
  const volumes = listAt(set, "spec", "volumeClaimTemplates").map((each) => {
    const [volume, labels] = [stringAt(each, "metadata", "name"), objectAt(set, "spec", "selector", "matchLabels")];
    const claim = {
      apiVersion: "v1",
      kind: "PersistentVolumeClaim",
      metadata: { name: `${volume}-${name}`, namespace, labels },
      spec: objectAt(each, "spec"),
    };
    const owners = (client.get(claim) ?? client.create(claim)).metadata.ownerReferences ?? [];
    if (deletesClaims(set, "whenDeleted") ? owners.length === 0 : owners[0]?.uid === uid)
      client.patch(claim, { metadata: { ownerReferences: owners.length === 0 ? ownerReferences : null } });
    return { name: volume, persistentVolumeClaim: { claimName: claim.metadata.name } };
  });
  const labels = {
    ...objectAt(template, "metadata", "labels"),
    [REVISION]: shortHash(canonical(template)).slice(0, 10),
  };
  const metadata = { ...objectAt(template, "metadata"), name, namespace, labels, ownerReferences };
  const pod = {
    apiVersion: "v1",
    kind: "Pod",
    metadata,
    spec: { ...objectAt(template, "spec"), volumes: [...volumes, ...listAt(template, "spec", "volumes")] },
  };
  const live = client.get(pod);
  const keepsOutdated = stringAt(set, "spec", "updateStrategy", "type") === "OnDelete";
  if (live === undefined) client.create(pod);
  else if (live.metadata.labels?.[REVISION] !== labels[REVISION] && !keepsOutdated) client.delete(live);
  else client.patch(live, { metadata: { ownerReferences } });
}
