// The control plane that all histories share, with the CRDs, the StorageClass and the admission of `blueprintWorld`.
import { setTimeout as sleep } from "node:timers/promises";
import type { ApiObject } from "kubeplan";
import type { Send } from "kubeplan/run";
import { blueprintWorld } from "kubeplan/testing";
import { isDefinition, isEstablished } from "../../../src/model/kinds/custom.js";
import { messageOf } from "../../../src/model/thrown.js";
import { Api } from "../../support/world.js";
import { request } from "../differential/writes.js";
import { realBackend } from "../support/backend.js";
import { startControlPlane, type ControlPlane } from "../support/control-plane.js";
import { startWebhook, type Admit } from "../support/webhook.js";
import { Watches } from "./watches.js";

export const WORLD = blueprintWorld();

const SHARED_COLLECTIONS: Record<string, string> = {
  CustomResourceDefinition: "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
  StorageClass: "/apis/storage.k8s.io/v1/storageclasses",
};
const objects = WORLD.objects as readonly ApiObject[];

/** What each history gets a copy of. */
export const FIXTURES = objects.filter(({ kind }) => !(kind in SHARED_COLLECTIONS) && kind !== "Namespace");

/** These would act on the absence of a Node or of a storage driver. */
const LEFT_OUT = [
  "node-lifecycle",
  "pod-garbage-collector",
  "persistentvolume-attach-detach",
  "persistentvolume-expander",
];

export interface Host {
  readonly plane: ControlPlane;
  readonly watches: Watches;
  /** The objects that every history sees and none changes. */
  readonly shared: readonly ApiObject[];
  readonly stop: () => Promise<void>;
}

async function install(send: Send, manifest: ApiObject): Promise<ApiObject> {
  const collection = SHARED_COLLECTIONS[manifest.kind]!;
  const created = await send(request("POST", collection, manifest));
  if (created.status !== 201) throw new Error(created.body);
  for (; ; await sleep(50)) {
    const live = JSON.parse((await send(request("GET", `${collection}/${manifest.metadata.name}`))).body);
    if (live.kind === "StorageClass" || isEstablished(live)) return live;
  }
}

const admit: Admit = (sent, { oldObject }) => {
  try {
    const admitted = WORLD.cluster!.admission!.reduce((each, mutate) => mutate(each, oldObject) ?? each, sent);
    return admitted.spec && { spec: admitted.spec };
  } catch (denial) {
    return messageOf(denial);
  }
};

export async function startHost(): Promise<Host> {
  let shared: ApiObject[] = [];
  const plane = await startControlPlane({
    webhooks: true,
    controllerFlags: [`--controllers=*,${LEFT_OUT.map((name) => `-${name}-controller`).join(",")}`],
    beforeControllers: async (send) => {
      shared = await Promise.all(
        objects.filter(({ kind }) => kind in SHARED_COLLECTIONS).map((each) => install(send, each)),
      );
    },
  });
  const watches = new Watches(plane);
  const webhook = await startWebhook(new Api(realBackend(plane), "default"), ["deployments", "secrets"], admit, {});
  await watches.opened(shared.filter(isDefinition).length);
  const stop = async (): Promise<void> => {
    watches.stop();
    await webhook.stop().finally(plane.stop);
  };
  return { plane, watches, shared, stop };
}
