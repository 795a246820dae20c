import type { Identity } from "../../model/ref.js";
import type { EdgeType } from "../tasks/result.js";

/** What it means to depend on another object in some way. */
export interface Relation {
  /** The edge from the dependent's task to the other's. */
  readonly edge: EdgeType;
  /**
   * What to do when the other is not wanted and does not exist. `ignore` does not even look for it, `report` follows
   * `policy.whenMissing`, and `wait` holds the dependent.
   */
  readonly whenAbsent: "ignore" | "report" | "wait";
  readonly until?: "established" | "ready";
  /** The other only has to exist, so a problem with updating it holds nothing. */
  readonly presenceSuffices?: boolean;
  /** Deleting the other would destroy the dependent. */
  readonly vital?: boolean;
}

/** A relation that matters only to a write or a delete, so it is not looked for in a member that is at rest. */
export interface WeakRelation extends Relation {
  readonly edge: "soft" | "order-only";
  readonly whenAbsent: "ignore";
}

/** The object that another one refers to. Order follows from references. */
export interface Reference extends Identity {
  readonly apiVersion: string | undefined;
  readonly relation: Relation;
}

export function reference(
  relation: Relation,
  group: string,
  kind: string,
  namespace: string,
  name: string,
  apiVersion?: string,
): Reference {
  return { group, kind, namespace, name, apiVersion, relation };
}

/** An object and its Namespace. */
export const CONTAINED: Relation = { edge: "hard", whenAbsent: "ignore", presenceSuffices: true, vital: true };
/** A custom resource and its CRD. */
export const DEFINED: Relation = { ...CONTAINED, until: "established" };
/** A dependent and its owner, or a token and its account. Without the other, it would be accepted and then deleted. */
export const OWNED: Relation = { edge: "hard", whenAbsent: "wait", vital: true };
/** A dependency that the caller states. */
export const DECLARED: Relation = { edge: "hard", whenAbsent: "wait" };
export const DECLARED_READY: Relation = { ...DECLARED, until: "ready" };
/** A pod and what it cannot start without. */
export const USED: Relation = { edge: "soft", whenAbsent: "report" };
/** An object and what makes it work, such as a binding and its role. */
export const SERVED: WeakRelation = { edge: "soft", whenAbsent: "ignore" };
/** An object and a class or a limit that is looked up when it, or its pod, is created. */
export const CLASSED: WeakRelation = { ...SERVED, presenceSuffices: true };
/** Any other reference, such as an optional one. */
export const MENTIONED: WeakRelation = { edge: "order-only", whenAbsent: "ignore" };
