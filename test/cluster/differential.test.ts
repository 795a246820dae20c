import type { Send } from "kubeplan/run";
import { createCluster } from "kubeplan/testing";
import { writeFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { runHistory, type Report } from "./differential/history.js";
import { twinOf } from "./differential/setup.js";
import { MERGE, request } from "./differential/writes.js";
import { startControlPlane, type ControlPlane } from "./support/control-plane.js";

const COUNT = Number(process.env.DIFFERENTIAL_HISTORIES ?? 255);
const FIRST_SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1);
/** With 17, the number of kinds, every history is of the same kind. */
const STRIDE = Number(process.env.DIFFERENTIAL_STRIDE ?? 1);
const AT_ONCE = 4;

let plane: ControlPlane;
beforeAll(async () => {
  plane = await startControlPlane({ controllers: false });
});
afterAll(() => plane.stop());

test(
  `${COUNT} random histories of writes end the same on both clusters`,
  { timeout: 60_000 + COUNT * 1000 },
  async () => {
    const twin = await twinOf(plane.send);
    const seeds = Array.from({ length: COUNT }, (_, index) => FIRST_SEED + index * STRIDE).values();
    const reports: Report[] = [];
    const work = async (): Promise<void> => {
      for (const seed of seeds) reports.push(await runHistory(seed, plane.send, twin.fork()));
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));

    const watched = await Promise.all(reports.flatMap((report) => report.watched ?? []));
    const disagreements = [...reports, ...watched].flatMap(({ disagreement }) => disagreement ?? []);
    if (process.env.DIFFERENTIAL_REPORT) writeFileSync(process.env.DIFFERENTIAL_REPORT, disagreements.join("\n\n"));
    expect(disagreements.length, disagreements.slice(0, 3).join("\n\n")).toBe(0);

    // Agreeing would be easy if nearly every write were refused, or none.
    if (COUNT < 100 || STRIDE > 1) return;
    expect(watched.reduce((sum, { events }) => sum + events, 0)).toBeGreaterThan(COUNT);
    const statuses = reports.flatMap((report) => report.statuses);
    expect(statuses.filter((status) => status < 300).length).toBeGreaterThan(statuses.length / 2);
    expect([...new Set(statuses)]).toEqual(expect.arrayContaining([200, 201, 404, 409, 422, 500]));
  },
);

test("an autoscaler reads the same in the version that it was not written in", async () => {
  const twin = createCluster({ without: "all" });
  const metric = { name: "load", selector: { matchLabels: { a: "b" } } };
  const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
  const metrics = [
    { type: "Resource", resource: { name: "memory", target: { type: "AverageValue", averageValue: "1Gi" } } },
    { type: "Pods", pods: { metric, target: { type: "AverageValue", averageValue: "5" } } },
    { type: "External", external: { metric, target: { type: "Value", value: "5" } } },
    { type: "Object", object: { metric, describedObject: scaleTargetRef, target: { type: "Value", value: "5" } } },
    { type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization: 60 } } },
  ];
  const behavior = { scaleDown: { stabilizationWindowSeconds: 60 } };
  const written = [
    ["v1", {}],
    ["v1", { targetCPUUtilizationPercentage: 70 }],
    ["v2", {}],
    ["v2", { metrics, behavior }],
  ] as const;
  const at = (version: string): string => `/apis/autoscaling/${version}/namespaces/default/horizontalpodautoscalers`;
  const seenBy = async (send: Send): Promise<unknown[]> => {
    const seen: unknown[] = [];
    for (const [index, [version, spec]] of written.entries()) {
      const [name, other] = [`hpa-${index}`, version === "v1" ? "v2" : "v1"];
      await send(
        request("POST", at(version), { metadata: { name }, spec: { scaleTargetRef, maxReplicas: 3, ...spec } }),
      );
      // A write in the other version must lose nothing.
      await send(request("PATCH", `${at(other)}/${name}`, { spec: { maxReplicas: 4 } }, MERGE));
      for (const each of [other, version]) {
        const { metadata, ...rest } = JSON.parse((await send(request("GET", `${at(each)}/${name}`))).body);
        const annotations = Object.entries<string>(metadata.annotations ?? {}).map(([key, text]) => [
          key,
          JSON.parse(text, (_, value) => value ?? undefined),
        ]);
        seen.push({ ...rest, annotations: Object.fromEntries(annotations) });
      }
    }
    return seen;
  };
  expect(await seenBy(twin.send)).toEqual(await seenBy(plane.send));
});
