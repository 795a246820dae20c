import fc from "fast-check";
import { plan, snapshot, withEvent, withList, type Snapshot, type Watch } from "kubeplan";
import { describe, expect, it } from "vitest";
import { configMap } from "../../support/manifests.js";
import { app, APP, blank, contents, errorsOf, live, valid } from "./support.js";

const MAPS: Watch = { apiVersion: "v1", kind: "ConfigMap" };
const RED: Watch = { ...MAPS, labelSelector: "colour=red" };
const SIZED: Watch = { ...MAPS, labelSelector: "size" };
const map = (name: string, version = 1, labels: object = {}): any => live("ConfigMap", name, version, { labels });

const listed = (state: Snapshot, watch: Watch, objects: unknown): Snapshot => valid(withList(state, watch, objects));
const after = (state: Snapshot, type: string, object: unknown, watch?: Watch): Snapshot =>
  valid(withEvent(state, { type, object }, watch));

describe("withList", () => {
  const planOf = (state: Snapshot, parts: object = {}): any =>
    valid(plan(state, { manager: "m", owner: app(), objects: [configMap("page")], ...parts }));
  const withOwner = (owner = app()): Snapshot => listed(blank(), APP, [owner]);

  it("makes absent what was unknown, which events alone do not", () => {
    const unsynced = after(withOwner(), "ADDED", map("other"), MAPS);
    expect(planOf(unsynced)).toMatchObject({ steps: [], reads: [{ kind: "ConfigMap", name: "page" }] });
    const synced = planOf(listed(unsynced, MAPS, []));
    expect(synced.reads).toEqual([]);
    expect(synced.steps.at(-1)).toMatchObject({ action: "create" });
  });

  it.for([
    ["applyset.kubernetes.io/part-of", ["page"]],
    ["colour=red", [undefined, "page"]],
    ["applyset.kubernetes.io/part-of,colour=red", [undefined, "page"]],
  ] as const)("with the selector %s, answers only what it takes in", ([labelSelector, unanswered]) => {
    const owner = app();
    owner.metadata.annotations = { "applyset.kubernetes.io/contains-group-kinds": "ConfigMap" };
    const { reads } = planOf(listed(withOwner(owner), { ...MAPS, labelSelector }, []));
    expect(reads.map(({ name }: any) => name)).toEqual(unanswered);
  });

  it("drops what vanished from its scope, and nothing else, and leaves the earlier snapshot as it was", () => {
    const elsewhere = live("ConfigMap", "far", 1, { namespace: "zoo" });
    const before = listed(listed(blank(), MAPS, [map("a"), map("b"), elsewhere]), APP, [app()]);
    expect(contents(listed(before, { ...MAPS, namespace: "shop" }, [map("b", 2)]))).toEqual(["app@1", "b@2", "far@1"]);
    expect(contents(listed(before, { ...MAPS, name: "a" }, []))).toEqual(["app@1", "b@1", "far@1"]);
    expect(contents(before)).toEqual(["app@1", "a@1", "b@1", "far@1"]);
  });

  it("believes a list whose versions went back, as after a restore", () => {
    expect(contents(listed(listed(blank(), MAPS, [map("a", 90)]), MAPS, [map("a", 7)]))).toEqual(["a@7"]);
  });

  it("remembers each of thousands of scopes", () => {
    let state = withOwner();
    for (let index = 0; index < 3000; index += 2) state = listed(state, { ...MAPS, namespace: `n${index}` }, []);
    const objects = Array.from({ length: 3000 }, (_, index) => configMap("page", {}, { namespace: `n${index}` }));
    const unread = planOf(state, { objects }).reads.map(({ namespace }: any) => Number(namespace.slice(1)) % 2);
    expect(unread).toEqual(Array.from({ length: 1500 }, () => 1));
  });

  it("gives items without a kind that of the watch", () => {
    const [a, b] = [{ metadata: map("a").metadata }, { metadata: map("b").metadata }];
    expect(contents(after(listed(blank(), MAPS, { items: [a] }), "ADDED", b, MAPS))).toEqual(["a@1", "b@1"]);
  });

  it("refuses a complete snapshot, another informer's objects, and no list at all", () => {
    expect(errorsOf(withList(valid(snapshot([])), MAPS, []))).toMatchObject([{ at: ["snapshot"] }]);
    expect(errorsOf(withList(blank(), MAPS, [map("a"), app()]))).toMatchObject([{ at: ["objects[1]"] }]);
    expect(errorsOf(withList(blank(), { ...MAPS, namespace: "zoo" }, [map("a")]))).toHaveLength(1);
    expect(errorsOf(withList(blank(), MAPS, undefined))).toHaveLength(1);
    expect(errorsOf(withList(blank(), MAPS, { kind: "Status", code: 410 }))).not.toEqual([]);
  });

  it.for(["a!=b", "!a", "a in (b)", "a=b=c", "a,", "a=b,a=c", "a=b c"])("refuses the selector %s", (labelSelector) => {
    expect(errorsOf(withList(blank(), { ...MAPS, labelSelector }, []))).toMatchObject([{ field: "labelSelector" }]);
  });
});

describe("withEvent", () => {
  it("ignores outdated events and bookmarks, and refuses errors", () => {
    const state = listed(blank(), MAPS, [map("a", 10)]);
    expect(after(state, "MODIFIED", map("a", 9))).toBe(state);
    expect(after(state, "DELETED", map("a", 9))).toBe(state);
    expect(after(state, "BOOKMARK", { metadata: { resourceVersion: "11" } })).toBe(state);
    expect(contents(after(state, "DELETED", map("a", 10)))).toEqual([]);
    expect(errorsOf(withEvent(state, { type: "ERROR", object: { code: 410 } }))).toMatchObject([{ field: "type" }]);
  });

  it("does not take a lost label for a deletion while an unfiltered informer watches", () => {
    const red = map("a", 1, { colour: "red" });
    const state = listed(listed(blank(), MAPS, [red]), RED, [red]);
    expect(contents(after(state, "DELETED", map("a", 2, { colour: "red" }), RED))).toEqual(["a@1"]);
    expect(contents(listed(state, RED, []))).toEqual(["a@1"]);
  });

  const labels = fc.record({ colour: fc.constantFrom("red", "blue"), size: fc.constant("s") }, { requiredKeys: [] });
  const history = fc.array(fc.option(labels, { nil: undefined }), { maxLength: 8 });
  const matches = (watch: Watch, state: any): boolean =>
    state !== undefined && (watch === MAPS || (watch === RED ? state.colour === "red" : "size" in state));

  /** What the server tells one informer of an object's history. A deletion carries the last labels that matched. */
  const eventsFor = (watch: Watch, states: readonly (object | undefined)[]): [string, any][] =>
    states.flatMap((state, at): [string, any][] => {
      if (matches(watch, state)) return [["MODIFIED", map("a", at + 1, state)]];
      return matches(watch, states[at - 1]) ? [["DELETED", map("a", at + 1, states[at - 1])]] : [];
    });

  it("ends with the last state, however the events of overlapping informers interleave", () => {
    const informers = fc.subarray([MAPS, RED, SIZED], { minLength: 1 });
    fc.assert(
      fc.property(history, informers, fc.infiniteStream(fc.nat()), (states, watches, turns) => {
        let state = watches.reduce((each, watch) => listed(each, watch, []), blank());
        let feeds = watches.map((watch) => ({ watch, events: eventsFor(watch, states) }));
        while ((feeds = feeds.filter(({ events }) => events.length > 0)).length > 0) {
          const { watch, events } = feeds[turns.next().value % feeds.length]!;
          state = after(state, ...events.shift()!, watch);
        }
        const isSeen = watches.some((watch) => matches(watch, states.at(-1)));
        expect(contents(state)).toEqual(isSeen ? [`a@${states.length}`] : []);
      }),
      { seed: 1, numRuns: 2000 },
    );
  });
});
