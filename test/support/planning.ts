// Planning without any cluster: `applyPlan` stands in for the server.
import type { Either } from "fp-ts/lib/Either.js";
import {
  applyPlan,
  objectsOf,
  plan,
  snapshot,
  type Desired,
  type InputErrors,
  type Plan,
  type PlanOptions,
  type Snapshot,
} from "kubeplan";

export function rightOf<T>(result: Either<InputErrors, T>): T {
  if (result._tag === "Left") throw new Error(JSON.stringify(result.left, undefined, 2));
  return result.right;
}

export function leftOf(result: Either<InputErrors, unknown>): InputErrors {
  if (result._tag === "Right") throw new Error("the input was accepted");
  return result.left;
}

export const OWNER = {
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name: "owner", namespace: "shop", uid: "owner-uid", resourceVersion: "10" },
};

type Spec = readonly any[] | Partial<Desired>;

export function desire(spec: Spec): Desired {
  return {
    manager: "tester",
    owner: OWNER,
    objects: [],
    ...(Array.isArray(spec) ? { objects: spec } : (spec as Partial<Desired>)),
  };
}

export const clusterOf = (...objects: any[]): Snapshot => rightOf(snapshot([OWNER, ...objects]));

export function planOf(spec: Spec, state = clusterOf(), options?: PlanOptions): Plan {
  return rightOf(plan(state, desire(spec), options));
}

export function installed(spec: Spec, state = clusterOf()): Snapshot {
  return applyPlan(state, planOf(spec, state));
}

/** The snapshot with each object passed through `edit`, which may also drop it. */
export function edited(state: Snapshot, edit: (object: any) => any): Snapshot {
  return rightOf(snapshot(objectsOf(state).flatMap((object) => edit(structuredClone(object)) ?? [])));
}

/** Whether the step whose id matches `later` waits, directly or not, for the one that matches `earlier`. */
export function follows({ steps }: Plan, later: RegExp, earlier: RegExp): boolean {
  const find = (pattern: RegExp) => {
    const found = steps.filter(({ id }) => pattern.test(id));
    if (found.length !== 1)
      throw new Error(`${pattern} matches ${found.length} of ${steps.map(({ id }) => id).join(" ")}`);
    return found[0]!;
  };
  const reached = new Set(find(later).after);
  for (const id of reached) for (const next of steps.find((step) => step.id === id)!.after) reached.add(next);
  return reached.has(find(earlier).id);
}

export const idsOf = ({ steps }: Plan): string[] => steps.map(({ id }) => id);
export const codesOf = ({ blocked }: Plan): string[] => blocked.map(({ code, target }) => `${code} ${target.name}`);
