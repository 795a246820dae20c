// A function that ignores its signal is not overtaken by its retry or its undo.
import { randomUUID } from "node:crypto";
import type { Send } from "kubeplan";
import { call } from "kubeplan";
import { reconcile } from "kubeplan/run";
import { expect, it } from "vitest";
import { app, plain, setUp } from "./support.js";

const render = (owner: any) => ({
  ...plain(owner),
  derive: () => owner.spec.users.map(({ id, by = "create", input }: any) => call(by, { id, input, undo: "drop" })),
});
const withUsers = (name: string, users: object[], value = "1") => app(name, { users, value });
const [ANN, BOB] = [{ id: "ann" }, { id: "bob" }];

/** The first time that `slow` begins, it ends only on `release`. */
function outside(slow: string) {
  const [ended, begun] = [[] as string[], [] as string[]];
  let release = (): void => {};
  const of =
    (name: string) =>
    async (owner: any, { id }: any) => {
      const line = `${name} ${owner.metadata.name}/${id}`;
      const isFirst = !begun.includes(line);
      begun.push(line);
      if (line === slow && isFirst) await new Promise<void>((resolve) => (release = resolve));
      ended.push(line);
    };
  return { ended, release: () => release(), calls: { create: of("create"), renamed: of("renamed"), drop: of("drop") } };
}

it.each<[string, object[][], string[]]>([
  ["its retry", [[ANN]], ["create a/ann", "create a/ann"]],
  ["a new input", [[{ ...ANN, input: 2 }]], ["create a/ann", "create a/ann"]],
  ["its undo", [[]], ["create a/ann", "drop a/ann"]],
  ["the undo of its successor", [[{ ...ANN, by: "renamed" }], []], ["renamed a/ann", "create a/ann", "drop a/ann"]],
])("ends a call before %s begins, and holds up nothing else", async (_, specs, order) => {
  const { cluster, clock, start, valueOf } = setUp();
  const { ended, release, calls } = outside("create a/ann");
  cluster.apply(withUsers("a", [ANN]));
  await start({ render, calls, workers: 1 });
  await clock.advance(65_000);
  cluster.apply(withUsers("b", [ANN]));
  for (const users of specs) {
    cluster.apply(withUsers("a", [...users, BOB], "2"));
    await clock.advance(100_000);
  }
  expect([valueOf("a"), ended]).toEqual(["2", expect.arrayContaining(["create b/ann", "create a/bob"])]);
  const ready = () => (cluster.get(app("a")) as any).status.conditions[0];
  expect(ready()).toMatchObject({ status: "False", message: expect.stringMatching(/ann.* is still running/) });
  release();
  await clock.advance(10_000);
  expect([ended.filter((line) => line.endsWith("a/ann")), ready().status]).toEqual([order, "True"]);
});

it("ends an undo before the call is made again", async () => {
  const { cluster, clock, start } = setUp();
  const { ended, release, calls } = outside("drop a/ann");
  await start({ render, calls });
  for (const users of [[ANN], [], [ANN]]) {
    cluster.apply(withUsers("a", users));
    await clock.advance(100_000);
  }
  release();
  await clock.advance(10_000);
  expect(ended).toEqual(["create a/ann", "drop a/ann", "create a/ann"]);
});

it("keeps a deleted owner until the call that another controller of this process began has been undone", async () => {
  const { cluster, clock, start } = setUp();
  const { ended, release, calls } = outside("create a/ann");
  cluster.apply(withUsers("a", [ANN]));
  const first = await start({ render, calls, send: cluster.send });
  await Promise.all([first.stop(), clock.advance(40_000)]);
  cluster.delete(app("a"));
  await start({ render, calls, send: cluster.send });
  await clock.advance(100_000);
  expect([ended, JSON.stringify(cluster.get(app("a")))]).toEqual([[], expect.stringContaining("is still running")]);
  release();
  await clock.advance(20_000);
  expect([ended, cluster.get(app("a"))]).toEqual([["create a/ann", "drop a/ann"], undefined]);
});

it("holds for `reconcile` too, and not across clusters", async () => {
  let begun = 0;
  const options = { calls: { create: () => new Promise(() => begun++), drop: () => {} }, requestTimeoutMs: 200 };
  const [one, other] = [setUp().cluster, setUp().cluster];
  const codes = [];
  for (const cluster of [one, one, other]) {
    const { problems } = await reconcile(render(cluster.apply(withUsers("a", [ANN]))), cluster.send, options);
    codes.push(problems.map(({ code }) => code).join());
  }
  expect([codes, begun]).toEqual([["call-failed", "write-pending", "call-failed"], 2]);
});

it("knows an owner by the uid that a server has drawn, although each pass has another `send`", async () => {
  let begun = 0;
  const options = { calls: { create: () => new Promise(() => begun++), drop: () => {} }, requestTimeoutMs: 200 };
  const { cluster } = setUp();
  const [stored, drawn] = [cluster.apply(withUsers("a", [ANN])).metadata.uid!, randomUUID()];
  const codes = [];
  for (let pass = 0; pass < 2; pass++) {
    const send: Send = async (request) => {
      const reply = await cluster.send({
        ...request,
        ...(request.body && { body: request.body.replaceAll(drawn, stored) }),
      });
      return { ...reply, body: reply.body.replaceAll(stored, drawn) };
    };
    const owner = JSON.parse(JSON.stringify(cluster.get(app("a"))).replaceAll(stored, drawn));
    codes.push((await reconcile(render(owner), send, options)).problems.map(({ code }) => code).join());
  }
  expect([codes, begun]).toEqual([["call-failed", "write-pending"], 1]);
});
