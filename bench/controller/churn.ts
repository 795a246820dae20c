// The heap of a controller and the in-memory cluster together, while owners come and go.
import { setImmediate as turn } from "node:timers/promises";
import { startController } from "kubeplan/controller";
import { createCluster } from "kubeplan/testing";
import { TestClock } from "../../test/support/clock.js";
import { heapInBytes, secretOf, shop, SHOP, SHOP_CRD } from "./shop.js";

const ALIVE = 100;
const SAMPLES = 5;

export async function churn(total = 20_000): Promise<void> {
  const cluster = createCluster({ objects: [SHOP_CRD], log: false });
  const clock = new TestClock(cluster);
  let writes = 0;
  const controller = await startController({
    kind: SHOP,
    render: (owner) => {
      const { name } = owner.metadata;
      const size = (secret: unknown) => String(JSON.stringify(secret ?? "").length);
      return {
        manager: "bench",
        owner,
        objects: [],
        derive: (live) => [
          {
            apiVersion: "v1",
            kind: "ConfigMap",
            metadata: { name },
            data: { size: size(live.get({ apiVersion: "v1", kind: "Secret", name })?.data) },
          },
        ],
      };
    },
    send: cluster.send,
    clock,
    // The in-memory cluster never lets an Event expire.
    events: false,
    onOutcome: (outcome) => (writes += outcome.writes.length),
  });
  const rows = [];
  for (let gone = ALIVE; gone <= total; gone += ALIVE) {
    const objects = Array.from({ length: ALIVE }, (_, index) => [secretOf(gone + index), shop(gone + index)]).flat();
    for (const each of objects) cluster.apply(each);
    await clock.advance(2000);
    for (const each of objects.toReversed()) cluster.delete(each);
    await clock.advance(2000);
    if (gone !== 10 * ALIVE && gone % (total / SAMPLES) !== 0) continue;
    cluster.compact();
    await turn();
    rows.push({ "owners gone": gone, writes, "heap in MB": Number(((await heapInBytes()) / 1e6).toFixed(1)) });
  }
  await controller.stop();
  console.table(rows);
}
