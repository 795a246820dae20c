// What a pass for a large owner costs before its informers have listed again, and after.
import type { Request } from "kubeplan";
import { startController } from "kubeplan/controller";
import { createCluster } from "kubeplan/testing";
import { TestClock } from "../../test/support/clock.js";
import { median, shop, SHOP, SHOP_CRD } from "./shop.js";

const PASSES = 101;

export async function relist(members = 5000): Promise<void> {
  const objects = Array.from({ length: members }, (_, index) => ({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: `member-${index}` },
    data: { index: String(index) },
  }));
  const cluster = createCluster({ objects: [SHOP_CRD, shop(0)], log: false });
  const clock = new TestClock(cluster);
  let [lists, isExpired] = [0, false];
  const expired = async function* () {
    yield '{"type":"ERROR","object":{"code":410}}\n';
  };
  const send = Object.assign(
    (request: Request) => ((lists += Number(request.path.includes("limit=500"))), cluster.send(request)),
    {
      stream: async (request: Request) =>
        isExpired ? { status: 200, body: expired() } : cluster.send.stream!(request),
    },
  );
  const controller = await startController({
    kind: SHOP,
    render: (owner) => ({ manager: "bench", owner, objects }),
    send,
    clock,
    events: false,
    log: () => {},
  });
  await clock.advance(10_000);

  /** Each pass makes one deleted member again. The pause keeps it from being slowed as one of a streak. */
  async function passes(): Promise<number[]> {
    const times = [];
    for (const member of objects.slice(0, PASSES)) {
      const before = process.cpuUsage();
      cluster.delete(member);
      await clock.advance();
      const { user, system } = process.cpuUsage(before);
      if (cluster.get(member) === undefined) throw new Error("a member was not made again");
      times.push((user + system) / 1000);
      await clock.advance(100);
    }
    return times;
  }
  await passes();
  const [before, listed] = [median(await passes()), lists];
  isExpired = true;
  await clock.advance(70_000);
  isExpired = false;
  await clock.advance(40_000);
  if (lists === listed) throw new Error("nothing was listed again");
  const after = await passes();
  await controller.stop();
  const rounded = (ms: number): number => Number(ms.toFixed(2));
  console.table([
    {
      members,
      "ms of CPU before": rounded(before),
      "the first after": rounded(after[0]!),
      after: rounded(median(after)),
      ratio: rounded(median(after) / before),
    },
  ]);
}
