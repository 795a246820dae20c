import type { Json, JsonObject } from "../../../src/model/json/json.js";
import { dictionary, type Dice } from "./dice.js";

function container(dice: Dice, name: string): JsonObject {
  const handler = (): JsonObject =>
    dice.pick({ httpGet: { port: 80 } }, { httpGet: { port: "web", path: "/up" } }, { tcpSocket: { port: 80 } });
  const field = { valueFrom: { fieldRef: { fieldPath: "metadata.name" } } };
  return {
    name,
    // Without one, it is a fragment that adds to somebody else's container.
    image: dice.chance(0.1) ? undefined : dice.pick("app:1", "app:2", "app", "app:latest"),
    args: dice.rarely([], ["a"], ["a", "b"]),
    tty: dice.rarely(false, true),
    env: dice.maybe(
      dice
        .some("A", "B", "C", "<D&>")
        .map((key) => ({ name: key, ...(dice.rarely(field) ?? { value: dice.pick("1", "2", "") }) })),
    ),
    ports: dice.maybe(
      dice.some<Json>(
        { containerPort: 80 },
        { containerPort: 80, protocol: "UDP" },
        { containerPort: 81, name: dice.maybe("web") },
      ),
    ),
    resources: dice.maybe(
      {},
      {
        requests: {
          cpu: dice.pick(0.5, "500m", "0.1", "1.500", "100u"),
          memory: dice.maybe("1024Mi", "1.5Gi", "1e3", "1000k"),
        },
      },
    ),
    readinessProbe: dice.chance(0.25) ? { ...handler(), periodSeconds: dice.maybe(0, 5) } : undefined,
    lifecycle: dice.rarely({ preStop: handler() }),
    securityContext: dice.rarely({}, { runAsUser: 0, privileged: false }),
  };
}

export function podSpec(dice: Dice): JsonObject {
  const source = (): JsonObject =>
    dice.pick(
      { emptyDir: {} },
      { configMap: { name: "c" } },
      { configMap: { name: "d" } },
      {},
      { hostPath: { path: "/a" } },
    );
  return {
    containers: dice
      .pick(["main"], ["main"], ["main"], ["main", "side"], ["main", "side"], ["side"])
      .map((name) => container(dice, name)),
    volumes: dice.chance(0.3) ? dice.some("v", "w").map((name) => ({ name, ...source() })) : undefined,
    nodeSelector: dice.rarely(dictionary(dice, "1", "2")),
    serviceAccountName: dice.rarely("default"),
    tolerations: dice.rarely([{ key: "k", operator: "Exists" }], []),
  };
}

export const workload = (dice: Dice): JsonObject => ({
  selector: { matchLabels: dice.rarely({ app: "a", tier: "t" }) ?? { app: "a" } },
  template: {
    metadata: { labels: { app: "a", tier: "t" }, annotations: dice.maybe(dictionary(dice, "1", "2")) },
    spec: podSpec(dice),
  },
  minReadySeconds: dice.rarely(0, 5),
});

/** Mostly the same, as what cannot change has to be. */
export const fixedPod = (dice: Dice): JsonObject => ({
  restartPolicy: "Never",
  automountServiceAccountToken: false,
  containers: [
    { name: "main", image: dice.rarely("app:2") ?? "app:1", resources: { limits: { cpu: dice.pick(1, "1000m") } } },
  ],
  tolerations: dice.rarely([{ key: "k", operator: "Exists" }]),
});
