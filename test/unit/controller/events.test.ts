// Kubernetes Events, by the rules of client-go's recorder and correlator.
import type { Request } from "kubeplan";
import { expect, it } from "vitest";
import { configMap } from "../../support/manifests.js";
import { app, plain, setUp, status } from "./support.js";

const eventsOf = (cluster: any): any[] => cluster.list({ apiVersion: "v1", kind: "Event" });
const counts = (cluster: any) => eventsOf(cluster).map(({ reason, count }) => `${reason} ${count}`);
const isEvent = ({ path }: Request) => path.includes("/events");

it("counts a repeat, across a restart and after the Event has expired", async () => {
  const { cluster, clock, start } = setUp();
  const again = () => (cluster.delete(configMap("a")), clock.advance(2000));
  cluster.apply(app("a"));
  const first = await start();
  await again();
  expect(counts(cluster)).toEqual(["Created 2"]);
  await first.stop();
  await start();
  await again();
  await again();
  expect(counts(cluster)).toEqual(["Created 4"]);
  cluster.delete(eventsOf(cluster)[0]);
  await again();
  expect(counts(cluster)).toEqual(["Created 5"]);
});

it("combines many Events of one reason, and cuts off a flood", async () => {
  const { cluster, clock, start } = setUp();
  const replica = await start({
    render: (owner: any) => ({ ...plain(owner), objects: [configMap(`c${owner.spec.value}`)] }),
  });
  for (let count = 0; count < 40; count++) {
    cluster.apply(app("a", { value: `${count}` }));
    await clock.advance(1000);
  }
  const created = eventsOf(cluster).filter(({ reason }) => reason === "Created");
  expect([created.length, replica.sent.filter(isEvent).length]).toEqual([10, 25]);
  expect(created.filter(({ message }) => message.startsWith("(combined from similar events)"))).toHaveLength(1);
});

it.each<[string, () => any, string[]]>([
  ["does not answer", () => new Promise(() => {}), ["Created 1", "Updated 1"]],
  ["is down", () => Promise.reject(new Error("no connection")), ["Created 1", "Updated 1"]],
  ["fails", () => status(500), []],
  ["refuses", () => status(403), []],
])("holds up no pass while their store %s", async (_, fault, later) => {
  const { cluster, clock, start, valueOf } = setUp();
  cluster.apply(app("a"));
  const replica = await start({}, { answer: (request) => (isEvent(request) ? fault() : undefined) });
  cluster.apply(app("a", { value: "2" }));
  await clock.advance();
  expect(valueOf("a")).toBe("2");
  replica.answer = undefined;
  await clock.advance(80_000);
  expect(counts(cluster).toSorted()).toEqual(later);
});

it("logs the first of the Events that it drops, and holds no later one up", async () => {
  const { cluster, clock, start } = setUp();
  for (const name of ["a", "b", "c"]) cluster.apply(app(name));
  const isRefused = (request: Request) => isEvent(request) && !request.body!.includes('"name":"c"');
  const replica = await start({}, { answer: (request) => (isRefused(request) ? status(500) : undefined) });
  await clock.advance(1000);
  expect([counts(cluster), replica.log]).toEqual([["Created 1"], ["kubeplan: Events are being dropped: code 500"]]);
});

it("stops within a second although an Event hangs", async () => {
  const { cluster, clock, start } = setUp();
  cluster.apply(app("a"));
  const replica = await start({}, { answer: (request) => (isEvent(request) ? new Promise(() => {}) : undefined) });
  await Promise.all([replica.stop(), clock.advance(1000)]);
  expect(clock.pending).toBe(0);
});
