// A world on the in-memory cluster's full model, in which pods take 10 s to start and 30 s to stop.
import type { Outcome } from "kubeplan";
import type { ClusterOptions } from "kubeplan/testing";
import { claim } from "./manifests.js";
import { memoryBackend } from "./memory.js";
import { World } from "./world.js";

/** A pod with this image never becomes ready. */
export const BROKEN = "registry.invalid/app:broken";

export const image = (tag: string) => ({ image: `registry.invalid/app:${tag}` });

export const claimTemplate = (storage: string, spec: any = {}) => ({
  volumeClaimTemplates: [
    { metadata: { name: "disk" }, spec: claim("", {}, { resources: { requests: { storage } }, ...spec }).spec },
  ],
});

export async function withPods({ pods: podOptions, ...options }: ClusterOptions = {}) {
  const fate = (pod: unknown) => (JSON.stringify(pod).includes(BROKEN) ? "stalls" : "succeeds");
  const backend = memoryBackend({ without: [], pods: { model: "full", fate, ...podOptions }, ...options });
  const { cluster } = backend;
  const world = await World.start(backend);
  const all = (apiVersion: string, kind: string): any[] => cluster.list({ apiVersion, kind, namespace: world.ns });

  /** One pass, in which no time goes by. */
  const pass = (spec: any): Promise<Outcome> => world.reconcile(spec, { now: cluster.now, waitMs: 0 });

  /** A pass every five seconds while the owner exists. `check` runs after each pass and after each pause. */
  async function runFor(seconds: number, spec: any, check: () => void = () => {}): Promise<Outcome> {
    let outcome = await pass(spec);
    for (let left = seconds; left > 0; left -= 5) {
      check();
      cluster.advance(5000);
      check();
      if (cluster.get(world.owner)) outcome = await pass(spec);
    }
    check();
    return outcome;
  }

  return {
    world,
    cluster,
    pass,
    runFor,
    live: (object: any): any => cluster.get({ ...object, metadata: { namespace: world.ns, ...object.metadata } }),
    /** Those that have not ended, including those that are stopping. */
    pods: (app?: string): any[] =>
      all("v1", "Pod").filter(
        ({ metadata, status }) =>
          (app === undefined || metadata.labels.app === app) && !/Succeeded|Failed/.test(status.phase),
      ),
    /** The token of each claim's data, by the claim's name. */
    data: () =>
      Object.fromEntries(all("v1", "PersistentVolumeClaim").map((each) => [each.metadata.name, cluster.dataOf(each)])),
  };
}
