// An operator whose version comes from its environment. Only owners without an image of their own get the default one.
import * as t from "io-ts";
import { defineKind, type Render } from "kubeplan";
import { runOperator } from "kubeplan/operator";
import { configMap, ref, statefulSet } from "../../support/manifests.js";

const Shard = defineKind({ apiVersion: "example.com/v1", kind: "Shard", spec: t.partial({ image: t.string }) });

const render: Render<typeof Shard> = (shard) => {
  const { name } = shard.metadata;
  const container = { image: shard.spec.image ?? `registry.invalid/shard:${process.env.DEFAULT_TAG}` };
  const [settings, set] = [
    configMap(name),
    statefulSet(name, { container, spec: { podManagementPolicy: "Parallel" } }),
  ];
  const stamps = [{ from: [ref(settings)], to: ref(set), key: "settings" }];
  return { manager: "shard-operator", owner: shard, objects: [settings, set], stamps, standardConditions: true };
};

await runOperator({ name: "shard-operator", kinds: [{ kind: Shard, render }] });
