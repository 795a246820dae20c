// The five example controllers on a real control plane.
import { afterAll, describe, expect, it } from "vitest";
import { INCIDENTS } from "../../examples/incidents/all.js";
import { earlierWrites } from "../../examples/incidents/one-manager/incident.js";
import { VERSION } from "../../examples/incidents/version-stamp/controller.js";
import { pullSecret } from "../../examples/incidents/version-stamp/incident.js";
import { issueCertificates } from "../support/issuer.js";
import { account, certificate, configMap, deployment, inNamespace, namespace, secret } from "../support/manifests.js";
import { managersOf, summary, World } from "../support/world.js";
import { realBackend } from "./support/backend.js";
import { startControlPlane } from "./support/control-plane.js";
import { sendWithLeastPrivilege } from "./support/least-privilege.js";

const plane = await startControlPlane();
afterAll(plane.stop);
const backend = realBackend(plane);
const home = new World(backend, "default");

type Name = keyof typeof INCIDENTS;
const surroundings: any[] = Object.values(INCIDENTS).flatMap(({ check }) => check.objects ?? []);
const definitions = surroundings.filter(({ kind }) => kind === "CustomResourceDefinition");
for (const object of surroundings) await (definitions.includes(object) ? home.define(object) : home.create(object));

async function inFreshNamespace(name: string): Promise<World> {
  await home.create(namespace(name));
  return new World(backend, name);
}

/** Sets the owner's spec, and returns what the controller wants for it. */
async function want(name: Name, world: World, spec: unknown, ownerName?: string): Promise<any> {
  const { check, desired } = INCIDENTS[name];
  const manifest: any = check.owner(spec);
  const metadata = {
    name: ownerName ?? manifest.metadata.name,
    ...(manifest.metadata.namespace && { namespace: world.ns }),
  };
  return desired((await world.apply({ ...manifest, metadata }, "user")) as never);
}

const namesOf = (objects: any[]): string[] => objects.map(({ metadata }) => metadata.name);

it("100 installs keep 100 token Secrets, while the hand-written order loses them", async () => {
  const install = async (world: World, pass: (wanted: any) => Promise<unknown>) => {
    for (let index = 0; index < 100; index++)
      await pass(await want("token-secret", world, { accounts: [`a${index}`] }, `install-${index}`));
    // The token controller has dealt with a Secret once it is either filled or gone.
    await world.eventually(async () =>
      expect((await world.list(secret(""))).filter(({ data }) => !data?.token)).toEqual([]),
    );
    return (await world.list(secret(""))).length;
  };
  const [ours, theirs] = [await inFreshNamespace("planned"), await inFreshNamespace("by-hand")];
  const kept = await install(ours, async (wanted) => expect((await ours.reconcile(wanted)).state).toBe("converged"));
  const keptByHand = await install(theirs, ({ owner }) => INCIDENTS["token-secret"].byHand(owner as never, plane.send));
  console.log(`token Secrets kept: ${kept} of 100 with kubeplan, ${keptByHand} of 100 by hand`);
  expect(kept).toBe(100);
  expect(keptByHand).toBeLessThan(100);
});

it("hands three managers' fields to one, whatever the crash point", async () => {
  const world = await inFreshNamespace("handoff");
  const owned = (live: any, manager: string, subresource?: string) =>
    JSON.stringify(
      live.metadata.managedFields.filter(
        (entry: any) => entry.manager === manager && entry.subresource === subresource,
      ),
    );
  let writes = 0;
  for (let more = true; more; writes++) {
    const next = () => want("one-manager", world, { commit: "a1", declaredGates: ["approved"] }, `p${writes}`);
    const { owner } = await next();
    for (const { object, manager, subresource } of earlierWrites)
      await world.apply({ ...object, metadata: { name: `p${writes}` } }, manager, subresource);
    more = await world.crash(await next(), writes);

    const crashed = await world.get(owner);
    const writer = writes === 0 ? "packages-render" : "packages";
    expect(owned(crashed, writer, "status")).toMatch(/Rendered.*f:renderedCommit/);
    expect(owned(crashed, "repositories-seed")).toContain("f:lifecycle");
    expect([crashed.status.renderedCommit, crashed.status.gateCount, crashed.spec.readinessGates.length]).toEqual([
      "a1",
      1,
      1,
    ]);

    expect((await world.reconcile(await next())).state).toBe("converged");
    const live = await world.get(owner);
    expect(managersOf(live)).toEqual([
      "packages Apply",
      "packages Apply status",
      "repositories Apply status",
      "repositories-seed Apply",
      "user Apply",
    ]);
    expect(owned(live, "repositories-seed")).not.toContain("readinessGates");
    expect(live).toMatchObject({
      spec: { lifecycle: "Draft", readinessGates: ["approved"] },
      status: { repository: "catalogue", observedGeneration: live.metadata.generation },
    });
  }
  expect(writes).toBe(4);
});

interface Story {
  /** Between the two specs. */
  readonly meanwhile?: (world: World) => Promise<unknown>;
  readonly look: (world: World, owner: any) => Promise<unknown>;
  readonly changed: unknown;
  readonly tornDown: unknown;
}

const pullsOf = async (place: string, name: string) =>
  (await home.get(inNamespace(place, account(name)))).imagePullSecrets?.[0].name;

const STORIES: Record<Name, Story> = {
  "token-secret": {
    look: async (world) => namesOf(await world.list(secret(""))),
    changed: ["audit-token"],
    tornDown: [],
  },
  "pull-secrets": {
    look: async (world, owner) => [
      await pullsOf("east", "default"),
      await pullsOf("east", "chart"),
      await pullsOf("west", "default"),
      (await world.get(owner))?.status,
    ],
    changed: [undefined, undefined, "hub", { deliveries: [{ namespace: "west", names: ["hub"] }] }],
    tornDown: [undefined, undefined, undefined, undefined],
  },
  "one-manager": {
    look: async (world, owner) => (await world.get(owner))?.status.renderedCommit,
    changed: "b2",
    tornDown: undefined,
  },
  "version-stamp": {
    meanwhile: () => home.delete(pullSecret),
    look: async (world, owner) => {
      const [workload, source] = [await home.get(deployment("policies")), await home.get(configMap("policies"))];
      return (
        workload && [
          workload.metadata.annotations[VERSION] === source.metadata.resourceVersion,
          source.data,
          (await world.get(owner)).status,
        ]
      );
    },
    changed: [
      true,
      { policies: "no-root,signed" },
      { warnings: ["it refers to Secret default/registry, which does not exist"] },
    ],
    tornDown: undefined,
  },
  certificates: {
    meanwhile: issueCertificates,
    look: async (world) => namesOf([...(await world.list(certificate(""))), ...(await world.list(secret("")))]),
    changed: ["api-edge1", "cert-api-edge1"],
    tornDown: [],
  },
};

describe.each(Object.keys(STORIES) as Name[])("%s", (name) => {
  it("converges, changes and is torn down with only what `permissions` returned", async () => {
    const { meanwhile, look, changed, tornDown } = STORIES[name];
    const [first, second] = INCIDENTS[name].story;
    const world = await inFreshNamespace(name);
    const send = await sendWithLeastPrivilege(
      plane,
      world,
      [await want(name, world, second), await want(name, world, first)],
      definitions,
    );
    const pass = async (wanted: any) =>
      expect(summary(await world.reconcile(wanted, {}, send))).toEqual({ state: "converged", problems: [] });

    await pass(await want(name, world, first));
    await meanwhile?.(world);
    await pass(await want(name, world, second));
    const last = await want(name, world, second);
    await pass(last);
    expect(world.writes).toEqual([]);
    expect(await look(world, last.owner)).toEqual(changed);

    await world.delete(last.owner);
    if (await world.get(last.owner)) await pass(last);
    await world.expectGone(last.owner);
    await world.eventually(async () => expect(await look(world, last.owner)).toEqual(tornDown));
  });
});
