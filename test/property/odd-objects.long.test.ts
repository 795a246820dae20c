// Whatever the server lets one object carry, the controller goes on serving the others.
import fc from "fast-check";
import { expect, test } from "vitest";
import * as format from "../../src/model/format.js";
import { configMap, ref, secret } from "../support/manifests.js";
import { app, plain, setUp } from "../unit/controller/support.js";

const ourKeys = Object.values(format).filter(
  (each) => typeof each === "string" && /^[a-z.]+\/[\w.-]+\w$/.test(each),
) as string[];
const texts = fc.constantFrom(
  "",
  "x",
  "/",
  "a/b/c/d",
  "..",
  "%",
  "null",
  "[]",
  "[null]",
  "{}",
  '{"v":1,"owner":"/","lists":[]}',
  "App.kubeplan.test/default/good",
  "__proto__",
  "\u001b[2J",
);
const words = texts.filter((text) => text !== "");
const oddMetadata = fc.record({
  annotations: fc.dictionary(fc.constantFrom(...ourKeys, `${format.LEDGER_PREFIX}0`), texts, { noNullPrototype: true }),
  labels: fc.dictionary(fc.constantFrom(format.PART_OF, "constructor"), fc.constantFrom("", "x"), {
    noNullPrototype: true,
  }),
  ownerReferences: fc.array(
    fc.record({
      apiVersion: fc.constantFrom("v1", "kubeplan.test", "/v1", "A B/c"),
      kind: words,
      name: words,
      uid: words,
    }),
    { maxLength: 1 },
  ),
});

const render = (owner: any) => ({
  ...plain(owner),
  derive: (live: any) => (live.get(ref(secret("shared"))), []),
});

/** It lists everything again, so that both lists and watches have shown the odd objects. */
async function servesTheGoodOwner(spoil: (world: ReturnType<typeof setUp>) => unknown): Promise<void> {
  const world = setUp({}, ["garbage-collector"]);
  const { cluster, clock, start, valueOf } = world;
  for (const each of [app("good"), app("odd"), secret("shared"), configMap("stranger")]) cluster.apply(each);
  const replica = await start({ render });
  await spoil(world);
  await clock.advance(2000);
  replica.mangle = () => ({ status: 200, body: ['{"type":"ERROR","object":{"code":410}}\n'] });
  await clock.advance(70_000);
  replica.mangle = undefined;
  cluster.apply(app("good", { value: "2" }));
  await clock.advance(31_000);
  expect([valueOf("good"), replica.health()]).toMatchObject(["2", { ready: true }]);
  expect(replica.outcomes.filter((each) => each.state === "retry" && each.cause.includes("bug"))).toEqual([]);
  await replica.stop();
}

test(
  "odd metadata on an owner, a member, a stranger or a Secret that all owners read",
  { timeout: 120_000 },
  async () => {
    const spoilt = [app("odd"), configMap("odd"), configMap("stranger"), secret("shared")];
    await fc.assert(
      fc.asyncProperty(fc.tuple(...spoilt.map(() => oddMetadata)), (all) =>
        servesTheGoodOwner(({ cluster }) =>
          all.forEach((metadata, index) => cluster.patch(spoilt[index], { metadata })),
        ),
      ),
      { seed: 1, numRuns: 15 },
    );
  },
);

test("an owner that is nested as deeply as the server allows", async () => {
  const nested = `${'{"a":'.repeat(9000)}1${"}".repeat(9000)}`;
  const { cluster, clock, start, valueOf } = setUp();
  for (const each of [app("good"), app("deep", { value: "1", nested: "NESTED" })]) cluster.apply(each);
  const answer = async (request: any) => {
    const reply = await cluster.send(request);
    return { ...reply, body: reply.body.replace('"NESTED"', nested) };
  };
  const replica = await start(
    {},
    { answer, mangle: () => ({ status: 200, body: ['{"type":"ERROR","object":{"code":410}}\n'] }) },
  );
  cluster.apply(app("good", { value: "2" }));
  await clock.advance(31_000);
  expect([valueOf("good"), replica.health().ready]).toEqual(["2", true]);
});
