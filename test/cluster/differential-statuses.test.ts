// The full model stores statuses without validation, and the real control plane has no kubelet or storage driver to
// compare them with. So each status of one eventful story is sent to the real API server, which must store it unchanged.
import type { Change } from "kubeplan/testing";
import { afterAll, beforeAll, expect, test } from "vitest";
import { equal } from "../../src/model/json/json.js";
import { manifest } from "../unit/cluster/manifests.js";
import { A_WHILE, claim, claimSpec, fullCluster, jobSpec, workload } from "../unit/cluster/workloads.js";
import { Stage } from "./differential/stories/stage.js";
import { startControlPlane, type ControlPlane } from "./support/control-plane.js";

let plane: ControlPlane;
beforeAll(async () => {
  plane = await startControlPlane({ controllers: false });
});
afterAll(() => plane.stop());

function story(): Change[] {
  const changes: Change[] = [];
  const observer = { name: "observer", watches: (change: Change) => changes.push(change) < 0, react: () => {} };
  const expansion = (each: any) => (each.spec.resources.requests.storage === "9Ti" ? "fails" : "succeeds");
  const cluster = fullCluster({ expansion }, { controllers: [observer] });
  const volumes = [
    { name: "data", persistentVolumeClaim: { claimName: "absent" } },
    { name: "settings", configMap: { name: "absent" } },
  ];
  cluster.apply(
    manifest("storage.k8s.io/v1 StorageClass", "disks", { provisioner: "a.test/b", allowVolumeExpansion: true }),
  );
  cluster.apply({ ...workload("ReplicaSet", "v1", {}, { volumes }), metadata: { name: "waits" } });
  for (const [image, size] of [
    ["v1", "1Gi"],
    ["fails", "9Ti"],
    ["v2", "2Gi"],
  ] as const) {
    for (const kind of ["Deployment", "StatefulSet", "DaemonSet"]) cluster.apply(workload(kind, image));
    cluster.apply(claim("data", claimSpec(size, { storageClassName: "disks" })));
    const indexed = image === "v2" ? { completionMode: "Indexed", completions: 2 } : {};
    cluster.apply(manifest("batch/v1 Job", image, { spec: jobSpec(image, { backoffLimit: 1, ...indexed }) }));
    const jobTemplate = { spec: jobSpec(image, {}, "OnFailure") };
    cluster.apply(manifest("batch/v1 CronJob", "app", { spec: { schedule: "*/15 * * * *", jobTemplate } }));
    cluster.advance(2 * A_WHILE);
    if (image === "fails") cluster.apply(claim("absent"));
  }
  return changes;
}

async function replay(stage: Stage, { before, after, object }: any): Promise<any> {
  const { apiVersion, kind, metadata, spec, status } = object;
  const [plural, path] = [`${kind.toLowerCase().replace(/s$/, "se")}s`, `/${metadata.name}`];
  if (after === undefined) return stage.call("DELETE", plural, path, { gracePeriodSeconds: 0 });
  if (before === undefined) {
    // A Job's selector holds the uid that the in-memory cluster gave it.
    const own = kind === "Job" && { spec: { ...spec, manualSelector: true } };
    return stage.call("POST", plural, "", { ...object, ...own, metadata: { name: metadata.name } });
  }
  if (!equal(before.status, status))
    return stage.call("PUT", plural, `${path}/status`, {
      apiVersion,
      kind,
      metadata: { name: metadata.name },
      spec,
      status,
    });
  if (kind === "PersistentVolumeClaim") return { code: await stage.patch(plural, metadata.name, { spec }) };
  return undefined;
}

test("the real server stores every status that the full model writes", async () => {
  const stage = new Stage(plane.send, "default");
  await stage.apply("serviceaccounts", manifest("v1 ServiceAccount", "default"));
  const kinds = new Set<string>();
  for (const change of story()) {
    const { before, after, object } = change;
    const reply = await replay(stage, change);
    expect(reply?.code ?? 200, `${object.kind} ${object.metadata.name}: ${reply?.message}`).toBeLessThan(300);
    if (before === undefined || after === undefined || equal(before.status, after.status)) continue;
    expect(reply.status).toMatchObject(after.status as object);
    kinds.add(object.kind);
  }
  expect([...kinds].toSorted().join(" ")).toBe(
    "CronJob DaemonSet Deployment Job PersistentVolume PersistentVolumeClaim Pod ReplicaSet StatefulSet",
  );
});
