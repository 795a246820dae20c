// Different ways to arrive at a snapshot of the same objects.
import fc from "fast-check";
import type * as kubeplan from "kubeplan";
import type { ApiObject, Snapshot, SnapshotOptions } from "kubeplan";
import { right } from "./subject.js";

type Engine = Pick<typeof kubeplan, "snapshot" | "withEvent" | "withList">;

export interface History {
  /** Whether the objects come all at once, one by one, or in informers' lists. */
  readonly arrival: "whole" | "events" | "lists";
  /** What happens to later snapshots, which are thrown away. */
  readonly discarded: "nothing" | "deletions" | "changes" | "a long branch";
  /** The seed of every order. */
  readonly dice: number;
}

export const histories: fc.Arbitrary<History> = fc.record({
  arrival: fc.constantFrom("whole", "events", "lists"),
  discarded: fc.constantFrom("nothing", "deletions", "changes", "a long branch"),
  dice: fc.noShrink(fc.nat()),
});

export function shuffled<T>(items: readonly T[], seed: number): T[] {
  return fc.sample(fc.shuffledSubarray([...items], { minLength: items.length }), { seed, numRuns: 1 })[0]!;
}

const withMetadata = (object: ApiObject, metadata: object): ApiObject => ({
  ...object,
  metadata: { ...object.metadata, ...metadata },
});
const older = (object: ApiObject) => withMetadata(object, { resourceVersion: "1", labels: { outdated: "yes" } });
const newer = (object: ApiObject) => withMetadata(object, { resourceVersion: "999999999", labels: {} });
const twin = (object: ApiObject) => withMetadata(object, { name: `twin-of-${object.metadata.name}` });
const groupOf = (apiVersion: string): string => apiVersion.split("/").at(-2) ?? "";

/** A snapshot of exactly these objects and this coverage, whatever the history. */
export function snapshotAfter(
  { arrival, discarded, dice }: History,
  objects: readonly ApiObject[],
  coverage: SnapshotOptions,
  { snapshot, withEvent, withList }: Engine,
): Snapshot {
  const all = shuffled(objects, dice);
  const [early, late] = [all.filter((_, index) => index % 3 === 0), all.filter((_, index) => index % 3 !== 0)];
  const after = (state: Snapshot, type: string, some: readonly ApiObject[]): Snapshot =>
    some.reduce((each, object) => right(withEvent(each, { type, object })), state);

  const byEvents = (): Snapshot => {
    const gone = early.map(twin);
    const first = right(snapshot([...gone, ...early.map(older)], coverage));
    return after(after(after(first, "ADDED", late), "MODIFIED", early), "DELETED", gone);
  };
  // Informers cannot fill a snapshot that stands for the whole cluster, so that one gets events alone.
  const byLists = (): Snapshot => {
    if (coverage.listed === undefined) return byEvents();
    const first = after(right(snapshot([], { ...coverage, listed: [] })), "ADDED", all);
    return shuffled(coverage.listed, dice).reduce((state, { apiVersion, kind, namespace }) => {
      const items = all.filter(
        (each) =>
          each.kind === kind &&
          groupOf(each.apiVersion) === groupOf(apiVersion) &&
          (namespace === undefined || each.metadata.namespace === namespace),
      );
      const watch = { apiVersion, kind, namespace };
      return right(withList(right(withList(state, watch, items.slice(1).map(older))), watch, items));
    }, first);
  };
  const state = { whole: () => right(snapshot(all, coverage)), events: byEvents, lists: byLists }[arrival]();

  if (discarded === "deletions") for (const object of late) after(state, "DELETED", [object]);
  if (discarded === "changes") for (const object of late) after(state, "MODIFIED", [newer(object), twin(object)]);
  if (discarded === "a long branch") after(after(state, "DELETED", all), "ADDED", late.map(twin));
  return state;
}
