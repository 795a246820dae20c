import { permissions, snapshot, type Desired, type Send } from "kubeplan";
import { expect } from "vitest";
import { account, inNamespace } from "../../support/manifests.js";
import { rightOf } from "../../support/planning.js";
import type { World } from "../../support/world.js";
import type { ControlPlane } from "./control-plane.js";

const RBAC = "rbac.authorization.k8s.io";
let accounts = 0;

/** A `Send` as a new ServiceAccount that holds only what `permissions` returns for these specs. */
export async function sendWithLeastPrivilege(
  plane: ControlPlane,
  world: World,
  specs: Desired[],
  definitions: any[],
): Promise<Send> {
  const name = `least-${++accounts}`;
  await world.create(account(name));
  const grants = specs.flatMap((desired) =>
    rightOf(permissions(desired, { snapshot: rightOf(snapshot(definitions)) })),
  );
  const request = { apiVersion: "authentication.k8s.io/v1", kind: "TokenRequest", spec: {} };
  const send = plane.sendAs(
    (await world.call("POST", await world.path(account(name), "token"), request)).json.status.token,
  );

  for (const [index, { namespace, rules }] of grants.entries()) {
    const kind = namespace === undefined ? "ClusterRole" : "Role";
    const base = { apiVersion: `${RBAC}/v1`, metadata: { name: `${name}-${index}` } };
    const place = (object: any) => (namespace === undefined ? object : inNamespace(namespace, object));
    await world.create(place({ ...base, kind, rules }));
    const subjects = [{ kind: "ServiceAccount", name, namespace: world.ns }];
    await world.create(
      place({ ...base, kind: `${kind}Binding`, roleRef: { apiGroup: RBAC, kind, name: base.metadata.name }, subjects }),
    );

    // The authoriser learns of a binding through a watch.
    const rule = rules[0]!;
    const [resource, subresource] = rule.resources![0]!.split("/");
    const resourceAttributes = {
      namespace,
      group: rule.apiGroups![0],
      resource,
      subresource,
      verb: rule.verbs[0],
      name: rule.resourceNames?.[0],
    };
    const body = JSON.stringify({
      apiVersion: "authorization.k8s.io/v1",
      kind: "SelfSubjectAccessReview",
      spec: { resourceAttributes },
    });
    const review = {
      method: "POST",
      path: "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
      headers: { "content-type": "application/json" },
      body,
    };
    await world.eventually(async () => expect(JSON.parse((await send(review)).body).status.allowed).toBe(true));
  }
  return send;
}
