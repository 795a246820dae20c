// A controller of shops on a real control plane, with everything that it sends counted.
import https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { KubeConfig } from "@kubernetes/client-node";
import { startController } from "kubeplan/controller";
import { fromKubeConfig, type Request } from "kubeplan/run";
import { startControlPlane, type ControlPlane } from "../../test/cluster/support/control-plane.js";
import { rendering, secretOf, shop, SHOP, SHOP_CRD } from "./shop.js";

export async function planeWithShops(controllers: boolean): Promise<ControlPlane> {
  const plane = await startControlPlane({ controllers });
  plane.exec("kubectl", ["apply", "-f", "-"], JSON.stringify(SHOP_CRD));
  plane.exec("kubectl", ["wait", "--for=condition=Established", "crd", "--all"]);
  return plane;
}

async function apply(plane: ControlPlane, path: string, object: { metadata: { name: string } }): Promise<void> {
  const { status, body } = await plane.send({
    method: "PATCH",
    path: `${path}/${object.metadata.name}?fieldManager=user`,
    headers: { "content-type": "application/apply-patch+yaml" },
    body: JSON.stringify(object),
  });
  if (status >= 300) throw new Error(body);
}

export const applyShop = (plane: ControlPlane, serial: number, image?: string): Promise<void> =>
  apply(plane, "/apis/bench.test/v1/namespaces/default/shops", shop(serial, image));

export async function addShops(plane: ControlPlane, from: number, to: number): Promise<void> {
  let next = from;
  const adding = async (): Promise<void> => {
    for (let serial; (serial = next++) < to; await applyShop(plane, serial))
      await apply(plane, "/api/v1/namespaces/default/secrets", secretOf(serial));
  };
  await Promise.all([adding(), adding(), adding(), adding()]);
}

/** Longer than a controller puts off a status that only has a new message. */
const QUIET_MS = 12_000;

export async function startCounted(plane: ControlPlane, stampsSecret = false) {
  const config = new KubeConfig();
  config.loadFromFile(plane.kubeconfig);
  const inner = fromKubeConfig(config, https);
  let [requests, busyAt, onWrite] = [new Map<string, number>(), performance.now(), (_request: Request): void => {}];
  const [watches, generations] = [new Set<Request>(), new Map<string, number | undefined>()];
  const count = ({ method, path }: Request): void => {
    const line = `${method} ${path
      .replace(/^.*\/namespaces\/default\/|^.*\//, "")
      .replace(/\/shop-[^/?]*/, "/NAME")
      .replace(/\?.*/, "")}`;
    requests.set(line, (requests.get(line) ?? 0) + 1);
    busyAt = performance.now();
  };
  const send = async (request: Request) => (
    count(request),
    request.method !== "GET" && onWrite(request),
    inner(request)
  );
  const stream = (request: Request) => {
    watches.add(request);
    request.signal?.addEventListener("abort", () => watches.delete(request));
    return inner.stream!(request);
  };
  const { stop } = await startController({
    kind: SHOP,
    render: rendering(stampsSecret),
    send: Object.assign(send, { stream }),
    onOutcome: ({ state }, { metadata }) => {
      generations.set(metadata.name, state === "converged" ? metadata.generation : undefined);
      busyAt = performance.now();
    },
  });
  return {
    stop,
    watches,
    /** Resolves to the requests since the last call, once that many owners have converged and nothing more happens. */
    async settled(owners: number, generation = 1): Promise<Map<string, number>> {
      const done = () => [...generations.values()].filter((each = 0) => each >= generation).length >= owners;
      while (!done() || performance.now() - busyAt < QUIET_MS) await sleep(250);
      const counted = requests;
      requests = new Map();
      return counted;
    },
    /** Resolves when it next sends a write to a path with this text. */
    writes: (text: string) =>
      new Promise<void>((resolve) => (onWrite = ({ path }) => (path.includes(text) ? resolve() : undefined))),
  };
}
