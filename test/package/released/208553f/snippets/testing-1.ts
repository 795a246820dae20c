import fc from "fast-check";
import { checkLaws, type Reconciler } from "kubeplan/testing";

// One ConfigMap for each name in the owner's list. It remembers nothing, so it cannot tell what to delete.
const reconcile: Reconciler = async (owner, send) => {
  const { names } = owner.data as { names: string };
  for (const name of JSON.parse(names) as string[]) {
    const path = "/api/v1/namespaces/default/configmaps";
    if ((await send({ method: "GET", path: `${path}/${name}`, headers: {} })).status !== 404) continue;
    const body = JSON.stringify({ metadata: { name } });
    await send({ method: "POST", path, headers: { "content-type": "application/json" }, body });
  }
};

await checkLaws({
  specs: fc.subarray(["red", "green", "blue"]),
  owner: (names) => ({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "palette" },
    data: { names: JSON.stringify(names) },
  }),
  reconcile,
  faults: ["crash", "lost-reply", "server-error"],
  seed: 1,
});
