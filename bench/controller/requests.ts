// Requests for each owner, and open watches, with Kubernetes' own controllers running.
import { addShops, applyShop, planeWithShops, startCounted } from "./live.js";

export async function requests(owners = 200): Promise<void> {
  const plane = await planeWithShops(true);
  const rows: object[] = [];
  const note = (measure: string, counted: Map<string, number>): void => {
    const each = (count: number): number => Number((count / owners).toFixed(2));
    const most = [...counted].toSorted(([, a], [, b]) => b - a).filter(([, count]) => count >= owners / 10);
    const total = [...counted.values()].reduce((sum, count) => sum + count, 0);
    rows.push({
      measure,
      figure: each(total),
      detail: most.map(([line, count]) => `${each(count)} ${line}`).join(", "),
    });
  };
  try {
    const first = await startCounted(plane);
    await addShops(plane, 0, owners);
    note("Requests to install", await first.settled(owners));
    for (let serial = 0; serial < owners; serial++) await applyShop(plane, serial, "shop:2");
    note("Requests for a changed image", await first.settled(owners, 2));
    rows.push({ measure: "Open watches, in all", figure: first.watches.size });
    await first.stop();
    const second = await startCounted(plane);
    note("Requests when the controller restarts", await second.settled(owners));
    await second.stop();

    for (const isMeasured of [false, true]) {
      const stamping = await startCounted(plane, true);
      const counted = await stamping.settled(owners);
      if (isMeasured) note("The same, if the Secret is stamped too", counted);
      await stamping.stop();
    }
  } finally {
    await plane.stop();
  }
  for (const row of rows) console.log(Object.values(row).join("\t"));
}
