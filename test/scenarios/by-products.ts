import { expect } from "vitest";
import { certificate, CERTIFICATE_CRD, configMap, deployment, ref, secret } from "../support/manifests.js";
import type { World } from "../support/world.js";
import { issueCertificates } from "../support/issuer.js";
import type { Scenario } from "./scenario.js";

const base = configMap("base");
const keyOf = async (world: World, name: string) => (await world.get(secret(name)))?.data["tls.key"];

export function byProducts(scenario: Scenario): void {
  const withCertificates = (
    name: string,
    body: (world: World, install: (objects: any[]) => Promise<void>) => Promise<void>,
  ) =>
    scenario(name, async (world) => {
      await world.define(CERTIFICATE_CRD);
      await body(world, async (objects) => {
        await world.converge(objects);
        await issueCertificates(world);
      });
    });

  withCertificates("a stale Certificate goes, then its Secret, whatever the crash point", async (world, install) => {
    for (let writes = 0, more = true; more; writes++) {
      await install([base, certificate("gone"), certificate("renamed", "before")]);
      const next = [base, certificate("renamed", "after")];
      more = await world.crash(next, writes);
      await issueCertificates(world);
      await install(next);
      expect((await world.list(secret(""))).map(({ metadata }) => metadata.name)).toEqual(["after"]);
    }
  });

  withCertificates("a host that is added back during the clean-up gets a fresh key", async (world, install) => {
    for (let writes = 1, more = true; more; writes++) {
      await install([base, certificate("host")]);
      const old = await keyOf(world, "cert-host");
      more = await world.crash([base], writes);
      await install([base, certificate("host")]);
      expect([old, undefined]).not.toContain(await keyOf(world, "cert-host"));
    }
  });

  withCertificates("a Secret stays while something wanted names it, and goes afterwards", async (world, install) => {
    const user = deployment("web", { pod: { volumes: [{ name: "tls", secret: { secretName: "cert-a" } }] } });
    await install([user, certificate("a"), certificate("b", "moving")]);
    await world.converge([user, certificate("c", "moving")]);
    expect([await keyOf(world, "cert-a"), await keyOf(world, "moving")]).not.toContain(undefined);
    await world.converge([base, certificate("c", "moving")]);
    expect([await keyOf(world, "cert-a"), await keyOf(world, "moving")]).toEqual([undefined, expect.any(String)]);
  });

  withCertificates(
    "a Secret without the proof stays, and one that is gone already counts as done",
    async (world, install) => {
      await world.create(secret("cert-a"));
      await world.converge([base, certificate("a"), certificate("never-issued")]);
      await install([base]);
      expect(await world.get(secret("cert-a"))).toBeDefined();
      expect((await world.get(world.owner)).metadata.finalizers).toBeUndefined();
    },
  );

  withCertificates("a Secret is found although somebody else deleted its Certificate", async (world, install) => {
    await install([base, certificate("a")]);
    await world.delete(certificate("a"));
    await world.converge([base]);
    expect(await keyOf(world, "cert-a")).toBeUndefined();
  });

  for (const policy of ["Background", "Foreground"]) {
    withCertificates(`${policy} deletion of the owner takes the Secrets too`, async (world, install) => {
      await install([certificate("a")]);
      await world.delete(world.owner, policy);
      await world.eventually(async () => {
        await world.reconcile([certificate("a")]);
        expect(await world.get(world.owner)).toBeUndefined();
      });
      expect([await world.get(certificate("a")), await world.get(secret("cert-a"))]).toEqual([undefined, undefined]);
    });
  }

  withCertificates(
    "a sweep takes leftovers and their Secrets, and nothing that is wanted or another's",
    async (world) => {
      const labels = { legacy: "yes" };
      await world.converge({
        owner: await world.addOwner("second"),
        objects: [secret("other-set", undefined, { labels }), certificate("other", "cert-other", { labels })],
      });
      await world.create(certificate("leftover", "cert-leftover", { labels }));
      await world.create(secret("loose", undefined, { labels }));
      await world.create(secret("unlabelled"));
      const objects = [certificate("wanted", "cert-wanted", { labels })];
      await world.converge(objects);
      await issueCertificates(world);
      await world.converge({
        objects,
        sweep: [
          { apiVersion: "v1", kind: "Secret", matchLabels: labels },
          { apiVersion: "cert-manager.io/v1", kind: "Certificate", matchLabels: labels },
        ],
      });
      expect(
        world.writes
          .filter(({ method, path }) => method === "DELETE" && path.includes("leftover"))
          .map(({ path }) => path.split("/").at(-1)),
      ).toEqual(["leftover", "cert-leftover"]);
      expect((await world.list(secret(""))).map(({ metadata }) => metadata.name)).toEqual([
        "cert-other",
        "cert-wanted",
        "other-set",
        "unlabelled",
      ]);
    },
  );

  scenario("callers can add their own kinds of by-product", async (world) => {
    const byProducts = [
      ({ kind, metadata: { name } }: any) =>
        kind === "Deployment" ? [{ target: ref(configMap(`${name}-lock`)), proof: { labels: { lock: name } } }] : [],
    ];
    await world.converge([base, deployment("web")], { byProducts });
    await world.create(configMap("web-lock", {}, { labels: { lock: "web" } }));
    await world.converge([base], { byProducts });
    expect(await world.get(configMap("web-lock"))).toBeUndefined();
  });
}
