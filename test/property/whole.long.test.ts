// WHOLE_RUNS and WHOLE_SEED make a longer run.
import type { Send } from "kubeplan/run";
import { checkController } from "kubeplan/testing";
import { expect, test } from "vitest";
import { siteWorld, wholeDatabaseWorld } from "./whole.js";

const [runs, seed] = [Number(process.env.WHOLE_RUNS ?? 0), Number(process.env.WHOLE_SEED ?? 1)];
const timeout = 180_000 + runs * 5000;

test("the site operator keeps every law on its own watches and timers", { timeout }, async () => {
  expect((await checkController({ ...siteWorld(), runs: runs || 8, seed })).compared).toBeGreaterThan(0);
});

test("so does the database operator", { timeout }, async () => {
  expect((await checkController({ ...wholeDatabaseWorld(), runs: runs || 2, seed })).compared).toBeGreaterThan(0);
});

/** Its watches of one resource stay open, and tell of no change. */
const deafTo =
  (resource: string) =>
  (send: Send): Send =>
    Object.assign((request: any) => send(request), {
      stream: async (request: any) => {
        const { status, body } = await send.stream!(request);
        async function* bookmarks(): AsyncIterable<string> {
          for await (const line of body) {
            const { object } = JSON.parse(line);
            yield `${JSON.stringify({ type: "BOOKMARK", object })}\n`;
          }
        }
        return { status, body: request.path.includes(`/${resource}?`) ? bookmarks() : body };
      },
    });

const site = { html: "a", replicas: 1, port: 80 };
const deleted = { kind: "drift", edit: "delete", object: 0, field: 0, on: "write", at: 99 } as const;

test.for(["sites", "configmaps"])(
  "without its watch of %s, it breaks wakes, and in the same way each time",
  async (resource) => {
    const examples = [
      [
        { change: { spec: site }, passes: [[deleted]], recovers: true },
        { change: { spec: { ...site, html: "b" } }, passes: [], recovers: true },
      ],
    ];
    const check = () =>
      checkController({ ...siteWorld(deafTo(resource)), runs: 0, examples, seed }).catch((error) => error);
    const found = await check();
    expect(found.law, found.message).toBe("wakes");
    expect((await check()).message).toBe(found.message);
  },
);

test("a pass that fails is requeued", async () => {
  const examples = [0, 1, 2].map((at) => [
    { change: { spec: site }, passes: [[{ kind: "forbidden", on: "write", at } as const]], recovers: true },
  ]);
  expect((await checkController({ ...siteWorld(), laws: ["wakes"], runs: 0, examples })).schedules).toBe(3);
});
