// Volumes, Endpoints and a namespace that terminates.
import { dictionary } from "../dice.js";
import { inOrder, lifeOf, playKubelet, showPods, template, type Stage, type Story } from "./stage.js";

const core = (kind: string, name: string, content: object, metadata: object = {}): object => ({
  apiVersion: "v1",
  kind,
  metadata: { name, ...metadata },
  ...content,
});
const accessModes = ["ReadWriteOnce"];

const applyClaim = (stage: Stage, more: object): Promise<number> =>
  stage.apply(
    "persistentvolumeclaims",
    core("PersistentVolumeClaim", "data", {
      spec: { accessModes, resources: { requests: { storage: "1Gi" } }, ...more },
    }),
  );

function applyPod(stage: Stage): Promise<number> {
  const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
  return stage.apply(
    "pods",
    core("Pod", "app", { spec: template("app", { volumes, terminationGracePeriodSeconds: 2 }).spec }),
  );
}

/** A retained volume is bound, released and offered again, while a Pod may hold its claim. */
export const volumes: Story = {
  name: "PersistentVolume",
  steps: 14,
  step: async (stage, dice, index) => {
    // A class of its own keeps the volume from the claims of other histories.
    const [name, labels] = [stage.namespace, { history: stage.namespace }];
    const spec = {
      accessModes,
      capacity: { storage: "2Gi" },
      storageClassName: name,
      csi: { driver: "example.test", volumeHandle: name },
    };
    const acts = {
      volume: () => stage.apply("persistentvolumes", core("PersistentVolume", name, { spec }, { labels })),
      claim: () => applyClaim(stage, { storageClassName: name, volumeName: name }),
      pod: () => applyPod(stage),
      kubelet: () => playKubelet(stage, dice),
      "delete the claim": () => stage.delete("persistentvolumeclaims", "data"),
      "delete the Pod": () => stage.delete("pods", "app"),
      "offer the volume": async () =>
        (await stage.call("GET", "persistentvolumes", `/${name}`)).status.phase === "Released" &&
        stage.patch("persistentvolumes", name, { spec: { claimRef: null } }),
    };
    const later = dice.pick(
      "claim",
      "claim",
      "pod",
      "kubelet",
      "kubelet",
      "delete the claim",
      "delete the Pod",
      "offer the volume",
    );
    const act = (["volume", "claim", "pod"] as const)[index] ?? later;
    return `${act}: ${await acts[act]()}`;
  },
  show: async (stage) => ({
    volumes: (await stage.list("persistentvolumes", `?labelSelector=history%3D${stage.namespace}`)).map((each) => [
      each.status.phase,
      each.spec.claimRef?.name,
    ]),
    claims: (await stage.list("persistentvolumeclaims")).map((each) => [
      lifeOf(each),
      each.status.phase,
      each.status.capacity,
    ]),
    pods: await showPods(stage),
  }),
};

export const services: Story = {
  name: "Service",
  steps: 6,
  step: async (stage, dice, _index, setting) => {
    if (dice.chance(0.2)) return `delete: ${await stage.delete("services", "app")}`;
    const spec = { ports: [{ port: 80 }], selector: { app: "app" }, clusterIP: setting.maybe("None") };
    const labels = dictionary(dice, "1", "2");
    return `${JSON.stringify(labels)}: ${await stage.apply("services", core("Service", "app", { spec }, { labels }))}`;
  },
  show: async (stage) =>
    [...(await stage.list("endpoints")), ...(await stage.list("endpointslices"))].map((each) => [
      lifeOf(each),
      inOrder(Object.entries(each.metadata.labels)),
    ]),
};

/** The namespace is deleted while a Pod runs in it, and somebody goes on trying to create things. */
export const namespaces: Story = {
  name: "Namespace",
  steps: 8,
  step: async (stage, dice, index) => {
    const settings = (): Promise<number> => stage.apply("configmaps", core("ConfigMap", `settings-${index}`, {}));
    if (index === 0) {
      const metadata = { finalizers: dice.maybe(["example.test/a"]) };
      const held = await stage.apply("configmaps", core("ConfigMap", "settings", {}, metadata));
      return [held, await applyClaim(stage, {}), await applyPod(stage)].join();
    }
    if (index === 3) return `delete: ${await stage.delete("namespaces", stage.namespace)}`;
    return (dice.chance(0.5) && (await playKubelet(stage, dice))) || `create: ${await settings()}`;
  },
  show: async (stage) => ({
    phase: (await stage.call("GET", "namespaces", `/${stage.namespace}`)).status.phase,
    contents: [...(await stage.list("configmaps")), ...(await stage.list("persistentvolumeclaims"))]
      .filter(({ metadata }) => metadata.name !== "kube-root-ca.crt")
      .map((each) => `${each.metadata.name} ${lifeOf(each)}`),
    pods: await showPods(stage),
  }),
};
