// kubeplan under the whole generator: through `reconcile` or `startController`, with `replan` held to `plan`.
import assert from "node:assert/strict";
import {
  explain,
  plan,
  prepare,
  replan,
  snapshot,
  withEvent,
  type ApiObject,
  type Desired,
  type Prepared,
  type Snapshot,
} from "kubeplan";
import { startController } from "kubeplan/controller";
import { reconcile } from "kubeplan/run";
import {
  blueprintWorld,
  checkController,
  checkLaws,
  createCluster,
  desiredBy,
  type Blueprint,
  type Cluster,
  type LawOptions,
  type OwnerKind,
  type PartName,
  type Tally,
} from "kubeplan/testing";
import { equal } from "../../src/model/json/json.js";
import { ownerFor } from "../../src/testing/arbitraries/blueprints.js";
import { serverCalls } from "../../src/testing/arbitraries/stateful/outside.js";
import { callsFor } from "../../src/testing/laws/calls.js";
import type { Survey } from "../../src/testing/laws/types.js";
import { PLAN_OPTIONS } from "./plan-options.js";
import { right } from "./subject.js";

export const MODES = ["reading", "caching", "controller"] as const;

/** The check answers a request before any real timer can fire, so only a call that hangs meets this limit. */
const HANG_MS = 1;

export interface Trial extends Partial<Omit<LawOptions<Blueprint>, "reconcile">>, Survey {
  readonly mode?: (typeof MODES)[number];
  readonly kind?: OwnerKind;
  /** In how many schedules, from the first, to compare `replan` with `plan` on every pass. Default: all. */
  readonly replans?: number;
  readonly parts?: readonly PartName[];
}

/** Follows a cluster by watch events, as an informer does, and plans each state both ways. */
class Replanner {
  #seen: Snapshot = right(snapshot([]));
  #objects = new Map<string, ApiObject>();
  #last: { readonly owner: string; readonly desired: Desired; prepared: Prepared } | undefined;
  #difference: Error | undefined;
  /** Every password and licence that has been stored. */
  readonly #secrets = new Set<string>();

  compare(owner: ApiObject, objects: readonly ApiObject[], now: string): void {
    this.#follow(objects);
    if (!this.#prepare(owner) || this.#last === undefined) return;
    const options = { ...PLAN_OPTIONS, now, entropy: "the same for both" };
    const again = replan(this.#last.prepared, this.#seen, options);
    if (again._tag === "Right") this.#last.prepared = again.right.prepared;
    try {
      const anew = plan(this.#seen, this.#last.desired, options);
      assert.deepEqual(
        again._tag === "Right" ? again.right.plan : again.left,
        anew._tag === "Right" ? anew.right : anew.left,
      );
      const text = anew._tag === "Right" && anew.right.steps.length > 0 ? explain(anew.right) : "";
      assert(![...this.#secrets].some((value) => text.includes(value)), "the text of a plan shows a Secret's value");
      assert(!/\.image: \(secret\)/.test(text), "the text of a plan masks an image, which is from no Secret");
    } catch (difference) {
      this.#difference ??= difference as Error;
    }
  }

  /** An error that a pass throws only means "again", so an invariant reports the difference. */
  readonly invariant = (): void => {
    const difference = this.#difference;
    this.#difference = undefined;
    if (difference !== undefined) throw difference;
  };

  #follow(objects: readonly ApiObject[]): void {
    const now = new Map(
      objects.map((each) => [JSON.stringify([each.kind, each.metadata.namespace, each.metadata.name]), each]),
    );
    const isUnrelated = [...now].some(([key, each]) => {
      const known = this.#objects.get(key);
      return version(each) <= version(known) && !equal(each, known);
    });
    // Another history has begun, and an informer ignores events that go back in time.
    if (isUnrelated || this.#objects.size === 0) this.#seen = right(snapshot(objects));
    else {
      const send = (type: "MODIFIED" | "DELETED", object: ApiObject) =>
        (this.#seen = right(withEvent(this.#seen, { type, object })));
      for (const [key, object] of this.#objects) if (!now.has(key)) send("DELETED", object);
      for (const [key, object] of now)
        if (version(object) !== version(this.#objects.get(key))) send("MODIFIED", object);
    }
    this.#objects = now;
    for (const { kind, metadata, data } of objects)
      if (kind === "Secret" && /password$|^licence$/.test(metadata.name))
        for (const value of Object.values(data ?? {}).map((each) => atob(String(each))))
          if (value.length >= 8) this.#secrets.add(value);
  }

  /** A change of status alone keeps the prepared spec, so that `replan` has something to reuse. */
  #prepare(owner: ApiObject): boolean {
    const { resourceVersion: _, managedFields: __, ...metadata } = owner.metadata;
    const text = JSON.stringify([metadata, owner.spec, owner.data]);
    if (this.#last?.owner === text) return true;
    try {
      const desired = desiredBy(owner);
      this.#last = { owner: text, desired, prepared: right(prepare(desired, PLAN_OPTIONS)) };
      return true;
    } catch {
      // A render that throws, or that is invalid, gives nothing to plan.
      return false;
    }
  }
}

const CALL_NAMES = Object.keys(serverCalls(createCluster().send, ownerFor({ parts: {} })));

const version = (object: ApiObject | undefined): number => Number(object?.metadata.resourceVersion ?? 0);

export function checkHostile({
  mode = "caching",
  kind = "App",
  parts,
  replans = Infinity,
  ...more
}: Trial): Promise<Tally> {
  const world = blueprintWorld(parts, kind);
  const replanner = new Replanner();
  let ended = 0;
  const options: typeof world & Survey = {
    ...world,
    ...more,
    invariants: { "replan equals plan, whose text shows no Secret": replanner.invariant, ...more.invariants },
    onHistory: (...history) => {
      ended++;
      more.onHistory?.(...history);
    },
  };
  if (mode !== "controller")
    return checkLaws({
      ...options,
      reconcile: (owner, send, { cached, ...environment }) => {
        const objects = cached();
        if (ended < replans) replanner.compare(owner, objects, environment.now());
        const cache = mode === "caching" && { snapshot: right(snapshot(objects)) };
        return reconcile(desiredBy(owner), send, {
          ...PLAN_OPTIONS,
          ...environment,
          ...cache,
          requestTimeoutMs: HANG_MS,
        });
      },
    });
  let current: Cluster | undefined;
  return checkController({
    ...options,
    // A whole controller shows a refusal only by its reason.
    tolerate: [...options.tolerate!, "Downgrade"],
    // It looks again every 5 s while it waits, and nothing in this world takes longer than a minute.
    restMs: 90_000,
    setup: (cluster, blueprint) => world.setup?.((current = cluster), blueprint),
    start: ({ send, clock, entropy }) =>
      startController({
        kind: { apiVersion: kind === "ConfigMap" ? "v1" : "example.com/v1", kind },
        // The check knows whether a whole controller has converged only from the owner's conditions.
        render: (owner) => ({ ...desiredBy(owner), standardConditions: true }),
        onOutcome: (_, owner) => ended < replans && current && replanner.compare(owner, current.list(), current.now()),
        calls: Object.fromEntries(
          CALL_NAMES.map((name) => [name, (owner: any, call: any) => callsFor(serverCalls, send, owner)[name]!(call)]),
        ),
        options: { ...PLAN_OPTIONS, entropy },
        send,
        clock,
        log: () => {},
      }),
  });
}
