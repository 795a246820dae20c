// Sites that a test edits at random, and the check that the cluster is exactly what their last specs call for.
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { Api } from "../../support/world.js";
import type { Dice } from "../differential/dice.js";
import { realBackend } from "./backend.js";
import type { ControlPlane } from "./control-plane.js";

const PATIENCE_MS = 400_000;

export function sitesOn(plane: ControlPlane, count: number, dice: Dice) {
  const namespaces = Array.from({ length: count / 20 }, (_, index) => `sites-${index}`);
  const api = new Api(realBackend(plane), "default");
  const specs = new Map<string, any>();

  const keyOf = ({ metadata }: any): string => `${metadata.namespace}/${metadata.name}`;
  const accountIn = (namespace: string): any => ({
    apiVersion: "v1",
    kind: "ServiceAccount",
    name: "default",
    namespace,
  });
  const objectAt = (key: string, apiVersion = "example.com/v1", kind = "Site"): any => {
    const [namespace, name] = key.split("/");
    return { apiVersion, kind, metadata: { namespace, name } };
  };
  const siteKey = (index: number): string => `${namespaces[index % namespaces.length]}/site-${index}`;
  const everywhere = async (path: string): Promise<Record<string, any>> =>
    Object.fromEntries((await api.call("GET", path)).json.items.map((item: any) => [keyOf(item), item]));
  const mapValues = (record: Record<string, any>, map: (value: any, key: string) => unknown): Record<string, unknown> =>
    Object.fromEntries(
      Object.entries(record).flatMap(([key, value]) => {
        const mapped = map(value, key);
        return mapped === undefined ? [] : [[key, mapped]];
      }),
    );

  async function edit(key: string): Promise<void> {
    // A site that is still being torn down cannot be made anew.
    if (!specs.has(key) && (await api.get(objectAt(key))) !== undefined) return;
    const spec = {
      html: `page ${dice.below(1e9)}`,
      replicas: dice.chance(0.05) ? 1 : 0,
      port: dice.maybe(80, 8080),
      pullSecret: dice.maybe("shared", "theirs", `own-${key.split("/")[1]}`),
    };
    specs.set(key, spec);
    await api.apply({ ...objectAt(key), spec }, "user");
  }

  async function remove(key: string): Promise<void> {
    if (specs.delete(key)) await api.delete(objectAt(key));
  }

  async function churn(): Promise<void> {
    const key = siteKey(dice.below(count));
    await (dice.chance(0.25) ? remove(key) : edit(key));
  }

  /** Everything in the cluster, against what the last specs call for. */
  async function expectExactlyRight(): Promise<void> {
    const wanted = Object.fromEntries(specs);
    const sites = await everywhere("/apis/example.com/v1/sites");
    const isOurs = (key: string): boolean => /^sites-\d+\/(?!kube-root-ca)/.test(key);
    const found = async (path: string, read: (object: any) => unknown): Promise<unknown> =>
      mapValues(await everywhere(path), (object, key) =>
        isOurs(key) ? [object.metadata.ownerReferences?.[0].uid, read(object)] : undefined,
      );
    const owned = (read: (spec: any) => unknown): unknown =>
      mapValues(wanted, (spec, key) => (read(spec) === undefined ? undefined : [sites[key].metadata.uid, read(spec)]));

    expect(
      mapValues(sites, ({ metadata, status }) => ({
        behind: metadata.generation - status?.observedGeneration,
        url: status?.url,
        ready: status?.conditions.find(({ type }: any) => type === "Ready").status,
        finalizers: metadata.finalizers,
      })),
    ).toEqual(
      mapValues(wanted, ({ port, pullSecret, replicas }, key) => ({
        behind: 0,
        url: port && `http://${key.split("/").toReversed().join(".")}:${port}`,
        // There is no node to run a pod on.
        ready: replicas === 0 ? "True" : "False",
        finalizers: pullSecret && ["kubeplan/teardown"],
      })),
    );
    expect(await found("/api/v1/configmaps", ({ data }) => data)).toEqual(
      owned(({ html }) => ({ "index.html": html })),
    );
    expect(await found("/apis/apps/v1/deployments", ({ spec }) => spec.replicas)).toEqual(
      owned((each) => each.replicas),
    );
    expect(await found("/api/v1/services", ({ spec }) => spec.ports.map(({ port }: any) => port))).toEqual(
      owned(({ port }) => port && [port]),
    );
    for (const namespace of namespaces) {
      const { imagePullSecrets, metadata } = await api.get(accountIn(namespace));
      const contributors = [...specs].filter(([key, spec]) => key.startsWith(`${namespace}/`) && spec.pullSecret);
      expect(imagePullSecrets.map(({ name }: any) => name).toSorted()).toEqual(
        [...new Set<string>(["theirs", ...contributors.map(([, spec]) => spec.pullSecret)])].toSorted(),
      );
      expect(Object.keys(metadata.annotations ?? {})).toHaveLength(contributors.length);
    }
  }

  /** The check lists everything, so it is retried at a tenth of the usual pace. */
  function settles(): Promise<void> {
    const unhurried = new Api({ ...realBackend(plane), sleep: (ms) => sleep(ms * 10) }, "default");
    return unhurried.eventually(expectExactlyRight, PATIENCE_MS / 10);
  }

  async function prepare(): Promise<void> {
    for (const name of namespaces) {
      await api.create({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
      await api.eventually(() => api.patch(accountIn(name), { imagePullSecrets: [{ name: "theirs" }] }));
    }
    for (let index = 0; index < count; index++) await edit(siteKey(index));
  }

  async function breakSome(): Promise<void> {
    const [first, second] = [...specs].filter(([, spec]) => spec.pullSecret).map(([key]) => key);
    await api.patch(objectAt(first!, "v1", "ConfigMap"), {
      metadata: { labels: null },
      data: { "index.html": "defaced" },
    });
    await api.delete(objectAt(second!, "apps/v1", "Deployment"));
    for (const name of namespaces) await api.patch(accountIn(name), { imagePullSecrets: [{ name: "theirs" }] });
  }

  async function removeAll(): Promise<void> {
    for (const key of specs.keys()) await remove(key);
  }

  return { api, prepare, churn, settles, breakSome, removeAll };
}
