// The last spec decides whether claims outlive their owner, however late it comes and whatever holds its update back.
import fc from "fast-check";
import { hold, refuse, type Live } from "kubeplan";
import { expect, test } from "vitest";
import { annotated, configMap, ref, secret, statefulSet } from "../support/manifests.js";
import { claimTemplate, withPods } from "../support/pods.js";

const RUNS = Number(process.env.KUBEPLAN_RUNS ?? 40);

const situations = fc.record({
  replicas: fc.integer({ min: 1, max: 3 }),
  last: fc.constantFrom("Retain", undefined, "Delete", "keep"),
  isDerived: fc.boolean(),
  obstacle: fc.constantFrom(undefined, hold, refuse),
  /** Without a pass before the deletion, only a finalizer leaves the time for one. */
  isSeenFirst: fc.boolean(),
  policy: fc.constantFrom("Background", "Foreground"),
});

test("claims and their password stay exactly if the last spec retains them", async () => {
  const property = fc.asyncProperty(
    situations,
    async ({ replicas, last, isDerived, obstacle, isSeenFirst, policy }) => {
      const { world, cluster, runFor, pods, data, live } = await withPods();
      const at = (whenDeleted: string | undefined, stop?: (...all: [any, string, string]) => object) => {
        const isKept = whenDeleted === "keep";
        const retention = whenDeleted && {
          persistentVolumeClaimRetentionPolicy: { whenDeleted: isKept ? "Delete" : whenDeleted },
        };
        const plain = statefulSet("db", { spec: { replicas, ...claimTemplate("1Gi"), ...retention } });
        const set = isKept ? annotated(plain, { "kubeplan/keep": "true" }) : plain;
        return {
          objects: isDerived ? [] : [set],
          finalize: isSeenFirst ? undefined : { objects: [configMap("farewell")] },
          derive: (asked: Live) => {
            asked.generated({ secret: "admin", key: "password" });
            return [...(isDerived ? [set] : []), ...(stop ? [stop(ref(set), "Later", "not now")] : [])];
          },
        };
      };
      await runFor(40, at("Delete"));
      const [claims, password, spec] = [data(), live(secret("admin")).data, at(last, obstacle)];
      expect(Object.keys(claims)).toHaveLength(replicas);
      if (isSeenFirst) await runFor(10, spec);
      cluster.delete(world.owner, { propagationPolicy: policy });
      for (let round = 0; round < 20 && cluster.get(world.owner); round++) await runFor(10, spec);
      for (let round = 0; round < 4; round++) cluster.advance(40_000);
      expect([cluster.get(world.owner), pods().length]).toEqual([undefined, last === "keep" ? replicas : 0]);
      if (last === "Delete") expect(data()).toEqual({});
      else expect([data(), live(secret("admin"))?.data]).toEqual([claims, password]);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: RUNS, endOnFailure: true, unbiased: true });
});
