// One controller that grows from 500 to 5,000 owners on a real API server.
import { setTimeout as sleep } from "node:timers/promises";
import { addShops, applyShop, planeWithShops, startCounted } from "./live.js";
import { heapInBytes, median } from "./shop.js";

const EDITS = 101;

export async function scale(largest = 5000): Promise<void> {
  const plane = await planeWithShops(false);
  const rows = [];
  try {
    const controller = await startCounted(plane);
    // The first owners pay for code that is compiled and tables that are parsed once.
    let present = largest / 100;
    await addShops(plane, 0, present);
    await controller.settled(present);
    const base = { owners: present, heap: await heapInBytes() };
    for (const owners of [largest / 10, largest]) {
      await addShops(plane, present, owners);
      await controller.settled((present = owners));
      const bytes = ((await heapInBytes()) - base.heap) / (owners - base.owners);
      const [times, baselines, cpu] = [[] as number[], [] as number[], process.cpuUsage()];
      for (let edit = 0; edit < EDITS; edit++) {
        const serial = Math.floor((edit * owners) / EDITS);
        const written = controller.writes(`/deployments/shop-${serial}?`);
        const started = performance.now();
        await applyShop(plane, serial, `shop:${owners}-${edit}`);
        baselines.push(performance.now() - started);
        await written;
        times.push(performance.now() - started);
        await sleep(100);
      }
      const { user, system } = process.cpuUsage(cpu);
      rows.push({
        owners,
        "ms from an edit to its write": Number(median(times).toFixed(1)),
        "of which the edit itself": Number(median(baselines).toFixed(1)),
        "ms of CPU for an edit": Number(((user + system) / 1000 / EDITS).toFixed(1)),
        "kB of heap for each owner": Math.round(bytes / 1000),
        watches: controller.watches.size,
      });
    }
    await controller.stop();
  } finally {
    await plane.stop();
  }
  console.table(rows);
}
