// Whoever can read only the owner learns nothing of a password from its records, wherever that password has got to.
import { createHash } from "node:crypto";
import fc from "fast-check";
import { call, hold, type Live } from "kubeplan";
import { expect, test } from "vitest";
import { job, ref, secret, statefulSet } from "../support/manifests.js";
import { withPods } from "../support/pods.js";
import { recreating, runOnce } from "../support/situations.js";

const CHECK = { seed: 1, numRuns: Number(process.env.KUBEPLAN_RUNS ?? 60), endOnFailure: true, unbiased: true };

const FORMS = {
  plain: (value: string) => value,
  flag: (value: string) => `--login=ann/${value}`,
  base64: (value: string) => btoa(value),
  md5: (value: string) => createHash("md5").update(value).digest("hex"),
  report: (value: string) => JSON.stringify({ hash: createHash("sha1").update(value).digest("hex") }),
  digest: (value: string) => createHash("sha256").update(value).digest("base64"),
  sha256: (value: string) => createHash("sha256").update(value).digest("hex"),
};
const forms = fc.constantFrom(...(Object.keys(FORMS) as (keyof typeof FORMS)[]));
const chosenByPeople = fc.oneof(fc.stringMatching(/^[a-z]{5,8}[-'@][0-9]{2}$/), fc.stringMatching(/^[a-z]{20,25}$/));
const [login, generating] = [secret("login"), { secret: "login", key: "password" }];

test("a replacement puts nothing of a password on the owner, and restarts no pod", async () => {
  const situations = fc.record({
    password: chosenByPeople,
    role: fc.constantFrom("member", "source", "named by the pods", "supplied", "generated", "rotated out"),
    form: forms,
    place: fc.constantFrom("annotations", "labels", "variable"),
  });
  const property = fc.asyncProperty(situations, async ({ password, role, form, place }) => {
    fc.pre(role !== "rotated out" || form !== "base64");
    const { world, cluster, runFor, pods, live } = await withPods();
    const chosen = secret("login", { password });
    if (role === "source" || role === "supplied" || role === "named by the pods") await world.create(chosen);
    const at = (serviceName: string, rotate: string) => {
      const container = role === "named by the pods" ? { envFrom: [{ secretRef: { name: "login" } }] } : {};
      const set = recreating(statefulSet("db", { container, spec: { serviceName } }));
      if (role === "named by the pods") return [set];
      const derive = (asked: Live) => (
        asked.generated({ ...generating, rotate: role === "rotated out" ? rotate : "" }),
        []
      );
      if (role === "source") return { objects: [set], stamps: [{ from: [ref(login)], to: ref(set), key: "login" }] };
      return role === "member" ? [set, chosen] : { objects: [set], derive };
    };
    await runFor(15, at("a", "1"));
    const text = FORMS[form](atob(live(login).data.password));
    const edited = structuredClone(live(statefulSet("db")));
    const { metadata, spec } = edited.spec.template;
    fc.pre(place !== "labels" || /^\w{1,63}$/.test(text));
    if (place !== "variable")
      metadata[place] = { ...metadata[place], [form === "digest" ? "checksum" : "theirs"]: text };
    else spec.containers[0].env = [{ name: form === "digest" ? "LOGIN_HASH" : "LOGIN", value: text }];
    cluster.update(edited, { manager: "somebody" });
    await runFor(60, at("a", "2"));

    // As JSON, the owner has its quotation marks escaped.
    const telling = /[\da-f]{32,}/.exec(text)?.[0] ?? text;
    const running = pods().map((pod) => pod.metadata.uid);
    const send = async (request: any) => {
      const isCreate = request.path.includes("statefulsets/db?") && !live(edited);
      // A crash between the delete and the create leaves only the record.
      if (isCreate && request.method === "PATCH") throw new Error("crash");
      const reply = await cluster.send(request);
      expect(JSON.stringify(live(world.owner))).not.toContain(telling);
      return reply;
    };
    await world.reconcile(at("b", "2"), { now: cluster.now, sleep: cluster.advance }, send);
    expect(JSON.stringify(live(world.owner))).not.toContain(telling);
    await runFor(60, at("b", "2"));
    expect(pods().map((pod) => pod.metadata.uid)).toEqual(running);
  });
  await fc.assert(property, CHECK);
});

test("the record of a Job that has a chosen password is another for another Secret with that password", async () => {
  const situations = fc.record({
    password: chosenByPeople,
    form: forms,
    isDerived: fc.boolean(),
    isEdited: fc.boolean(),
  });
  const property = fc.asyncProperty(situations, async ({ password, form, isDerived, isEdited }) => {
    // Only in `derive` can a value be followed through a hash.
    fc.pre(isDerived || !/md5|sha256|report|digest/.test(form));
    const { world, runFor, live } = await withPods();
    const chosen = secret("login", { password });
    const using = (value: string) => runOnce(job("migrate", { container: { args: [FORMS[form](value)] } }));
    const spec = isDerived
      ? { derive: (asked: Live) => [using(asked.generated(generating))] }
      : [chosen, using(password)];
    const hashWithNewSecret = async () => {
      if (live(login)) await world.delete(login);
      // Somebody may also put a password of their own in the place of a generated one.
      if (isDerived && isEdited)
        await runFor(0, { derive: (asked: Live) => (asked.generated(generating), [hold(ref(using("")), "wait")]) });
      if (isDerived) await (isEdited ? world.patch(login, { stringData: { password } }) : world.create(chosen));
      await runFor(30, spec);
      const [[, hash]] = JSON.parse(live(world.owner).metadata.annotations["kubeplan/completed"]).items;
      return hash;
    };
    expect(await hashWithNewSecret()).not.toBe(await hashWithNewSecret());
  });
  await fc.assert(property, { ...CHECK, numRuns: CHECK.numRuns / 3 });
});

test("the record of a Job that has the result of a call is another wherever that result is stored anew", async () => {
  const situations = fc.record({
    value: fc.oneof(chosenByPeople, fc.integer({ min: 1000, max: 999_999 })),
    form: forms,
  });
  const property = fc.asyncProperty(situations, async ({ value, form }) => {
    const hashWith = async (otherObjects: number) => {
      const { world, cluster, live } = await withPods();
      // The in-memory cluster counts its uids up.
      for (let index = 0; index < otherObjects; index++) await world.create(secret(`other-${index}`));
      const issuing = call("issue");
      const derive = (asked: Live) => {
        const issued = asked.result<string | number>(issuing);
        const args = issued && [FORMS[form](String(issued.value))];
        return [issuing, ...(args ? [runOnce(job("migrate", { container: { args } }))] : [])];
      };
      for (let round = 0; round < 3; round++) {
        await world.reconcile({ derive }, { now: cluster.now, waitMs: 0, calls: { issue: () => value } });
        cluster.advance(30_000);
      }
      const [[, hash]] = JSON.parse(live(world.owner).metadata.annotations["kubeplan/completed"]).items;
      return hash.split(" ")[0];
    };
    expect(await hashWith(0)).not.toBe(await hashWith(1));
  });
  await fc.assert(property, { ...CHECK, numRuns: CHECK.numRuns / 3 });
});
