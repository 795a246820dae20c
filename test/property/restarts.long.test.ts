// Pods stop if and only if a step said so. The in-memory controllers are the oracle, and share no code with the planner.
import fc from "fast-check";
import type { Restarts } from "kubeplan";
import { preview, run } from "kubeplan/run";
import { expect, test } from "vitest";
import { configMap, deployment, ref, statefulSet } from "../support/manifests.js";
import { image, withPods } from "../support/pods.js";

const KINDS = ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"] as const;
const FIRST = {
  isWanted: true,
  tag: "1",
  replicas: 2,
  /** A pause, `OnDelete` or a partition. */
  halt: 0,
  setting: "a",
  /** These change the manifest, and not the pods. */
  label: "a",
  spellsOutDefaults: false,
  /** These force a replacement. */
  serviceName: "a",
  selects: false,
};
type Settings = typeof FIRST;

const edit: fc.Arbitrary<Partial<Settings>> = fc.oneof(
  fc.record({ isWanted: fc.boolean() }),
  fc.record({ tag: fc.constantFrom("1", "2", "3") }),
  fc.record({ replicas: fc.nat(3) }),
  fc.record({ halt: fc.nat(3) }),
  fc.record({ setting: fc.constantFrom("a", "b") }),
  fc.record({ label: fc.constantFrom("a", "b") }),
  fc.record({ spellsOutDefaults: fc.boolean() }),
  fc.record({ serviceName: fc.constantFrom("a", "b") }),
  fc.record({ selects: fc.boolean() }),
);

function workloadOf(kind: (typeof KINDS)[number], settings: Settings): any {
  const { tag, replicas, halt, label, spellsOutDefaults, serviceName, selects } = settings;
  const onDelete = { updateStrategy: { type: "OnDelete" } };
  const partitioned = { updateStrategy: { rollingUpdate: { partition: halt } } };
  const spec = {
    Deployment: { replicas, paused: halt === 3 },
    StatefulSet: { replicas, serviceName, ...(halt === 3 ? onDelete : partitioned) },
    DaemonSet: halt === 3 ? onDelete : {},
    ReplicaSet: { replicas },
  }[kind];
  const parts = {
    container: { ...image(tag), ...(spellsOutDefaults && { imagePullPolicy: "IfNotPresent" }) },
    pod: spellsOutDefaults ? { dnsPolicy: "ClusterFirst" } : {},
    metadata: { labels: { label } },
    spec,
  };
  const workload = { ...(kind === "StatefulSet" ? statefulSet : deployment)("web", parts), kind };
  workload.spec.template.metadata.labels.tier = "one";
  if (selects) workload.spec.selector.matchLabels.tier = "one";
  return workload;
}

function specOf(kind: (typeof KINDS)[number], settings: Settings): any {
  const [source, workload] = [configMap("settings", { value: settings.setting }), workloadOf(kind, settings)];
  return settings.isWanted
    ? {
        objects: [source, workload],
        stamps: [{ from: [ref(source)], to: ref(workload), key: "settings" }],
        policy: { recreate: true },
      }
    : { objects: [source] };
}

const histories = fc.array(fc.array(edit, { minLength: 1, maxLength: 2 }), { minLength: 2, maxLength: 5 });

test.each(KINDS)("the pods of a %s stop if and only if the plan said so", { timeout: 600_000 }, async (kind) => {
  const seen = new Set<string>();
  const property = fc.asyncProperty(histories, async (history) => {
    const { world, cluster, pods } = await withPods();
    const options = { now: cluster.now, sleep: world.backend.sleep, waitMs: 200_000 };
    let settings = FIRST;
    for (const edits of [[], ...history]) {
      settings = Object.assign({ ...settings }, ...edits);
      const before = pods().map(({ metadata }) => metadata.uid);
      const said: Restarts[] = [];
      for (let round = 0; round < 3; round++) {
        const { plan } = await preview(await world.desired(specOf(kind, settings)), cluster.send, options);
        if (plan!.steps.length === 0) break;
        said.push(...plan!.steps.flatMap(({ restarts }) => restarts ?? []));
        expect((await run(plan!, cluster.send, options)).state).not.toBe("blocked");
        cluster.advance(400_000);
      }
      const after = pods().map(({ metadata }) => metadata.uid);
      expect(said.length > 0, JSON.stringify(said)).toBe(before.some((uid) => !after.includes(uid)));
      seen.add(said[0]?.effect ?? "none");
    }
  });
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.KUBEPLAN_RUNS ?? 25) });
  expect([...seen].toSorted()).toEqual(["none", "remove", "restart"]);
});
