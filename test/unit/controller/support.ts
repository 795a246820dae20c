import type { Outcome, Request, Send } from "kubeplan";
import { startController, type ControllerOptions, type ManyKindsOptions } from "kubeplan/controller";
import { createCluster, type ClusterOptions } from "kubeplan/testing";
import { onTestFinished } from "vitest";
import { TestClock } from "../../support/clock.js";
import { APP_CRD, configMap } from "../../support/manifests.js";

export const APP = { apiVersion: "kubeplan.test/v1", kind: "App" };
export const app = (name: string, spec: any = { value: "1" }) => ({ ...APP, metadata: { name }, spec });
export const plain = (owner: any) => ({
  manager: "m",
  owner,
  standardConditions: true,
  objects: [configMap(owner.metadata.name, { value: owner.spec.value })],
});
export const lease = { namespace: "default", name: "leader" };

export const status = (code: number, more = {}) => ({
  status: code,
  body: JSON.stringify({ kind: "Status", code, message: `code ${code}`, ...more }),
});

/** Each may answer in place of the cluster: `mangle` for a watch, and `answer` for any other request. */
interface Faults {
  mangle?: (request: Request) => any;
  answer?: (request: Request) => any;
}

export function setUp(pods: ClusterOptions["pods"] = {}, without: ClusterOptions["without"] = []) {
  const cluster = createCluster({ objects: [APP_CRD], pods, without });
  const clock = new TestClock(cluster);
  async function start(options: Partial<ControllerOptions<any> & ManyKindsOptions<any[]>> = {}, faults: Faults = {}) {
    const replica = {
      outcomes: [] as Outcome[],
      log: [] as string[],
      sent: [] as Request[],
      watches: [] as Request[],
      isCutOff: false,
      ...faults,
    };
    const send: Send = Object.assign(
      async (request: Request) => (
        replica.sent.push(request),
        replica.isCutOff
          ? Promise.reject(new Error("cut off"))
          : ((await replica.answer?.(request)) ?? cluster.send(request))
      ),
      {
        stream: async (request: Request) => (
          replica.watches.push(request),
          replica.mangle?.(request) ?? cluster.send.stream!(request)
        ),
      },
    );
    const controller = await startController<any>({
      ...((options.kinds ? {} : { kind: APP, render: plain }) as any),
      send,
      clock,
      log: (line) => replica.log.push(line),
      onOutcome: (outcome) => replica.outcomes.push(outcome),
      ...options,
    });
    onTestFinished(async () => void (await Promise.all([controller.stop(), clock.advance(60_000)])));
    await clock.advance();
    return Object.assign(replica, controller, {
      open: () =>
        replica.watches
          .filter(({ signal }) => !signal!.aborted)
          .map(({ path }) => decodeURIComponent(path).replace(/&?watch=.*/, "")),
    });
  }
  const valueOf = (name: string): unknown => (cluster.get(configMap(name)) as any)?.data.value;
  return { cluster, clock, start, valueOf };
}
