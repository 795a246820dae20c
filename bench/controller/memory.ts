// The heap of a controller and the in-memory cluster, while events keep coming for members and owners come and go.
import { setImmediate as turn } from "node:timers/promises";
import { startController } from "kubeplan/controller";
import { createCluster } from "kubeplan/testing";
import { SITE_CRD } from "../../examples/operator/crd.js";
import { render, SITE, type Site } from "../../examples/operator/site.js";

const OWNERS = 100;
const SAMPLES = 5;

export async function heapOverEvents(total: number) {
  const cluster = createCluster({ objects: [SITE_CRD], log: false });
  const site = (serial: number) => ({ ...SITE, metadata: { name: `site-${serial}` }, spec: { html: "" } });
  for (let serial = 0; serial < OWNERS; serial++) cluster.apply(site(serial));
  let passes = 0;
  // The in-memory cluster never expires an Event.
  const controller = await startController<Site>({
    kind: SITE,
    render,
    send: cluster.send,
    events: false,
    onOutcome: () => passes++,
  });
  const samples = [];
  let advancedAt = performance.now();
  for (let events = 1, oldest = 0; events <= total; events++) {
    if (events % OWNERS === 1) {
      // The cluster ends watches by its own clock, and the controller expects that in real time.
      const now = performance.now();
      cluster.advance(now - advancedAt);
      advancedAt = now;
      await turn();
    }
    if (events % 1000 === 0) {
      cluster.delete(site(oldest));
      cluster.apply(site(OWNERS + oldest++));
      await turn();
    }
    const member = { apiVersion: "v1", kind: "ConfigMap", name: `site-${oldest + (events % OWNERS)}` };
    while (cluster.get(member) === undefined) await turn();
    cluster.patch(member, { metadata: { annotations: { seen: String(events) } } });
    if (events % (total / SAMPLES) !== 0) continue;
    await turn();
    gc?.();
    samples.push({ events, passes, "heap in MB": Math.round(process.memoryUsage().heapUsed / 2 ** 20) });
  }
  await controller.stop();
  return samples;
}
