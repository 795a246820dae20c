import type { Identity } from "../../model/ref.js";
import type { Strength } from "../graph/task.js";

/** What it means to depend on another object in some way. */
export interface Bond {
  readonly strength: Strength;
  /**
   * When the other is no member and does not exist. `ignore` does not even look. `report` follows `whenMissing`.
   * `wait` holds the dependent.
   */
  readonly whenAbsent: "ignore" | "report" | "wait";
  readonly until?: "established" | "ready";
  /** The other only has to exist, so a problem with updating it holds nothing. */
  readonly presenceSuffices?: boolean;
  /** Deleting the other would destroy the dependent. */
  readonly vital?: boolean;
}

/** A reference from one object to another, from which order follows. */
export interface Link extends Identity {
  readonly apiVersion: string | undefined;
  readonly bond: Bond;
}

export function link(
  bond: Bond,
  group: string,
  kind: string,
  namespace: string,
  name: string,
  apiVersion?: string,
): Link {
  return { group, kind, namespace, name, apiVersion, bond };
}

export const CONTAINED: Bond = { strength: "hard", whenAbsent: "ignore", presenceSuffices: true, vital: true };
export const DEFINED: Bond = { ...CONTAINED, until: "established" };
/** Written while the other is absent, the dependent would be accepted and then deleted. */
export const GATED: Bond = { strength: "hard", whenAbsent: "wait", vital: true };
export const DECLARED: Bond = { strength: "hard", whenAbsent: "wait" };
export const DECLARED_READY: Bond = { ...DECLARED, until: "ready" };
export const USED: Bond = { strength: "advisory", whenAbsent: "report" };
export const SERVED: Bond = { strength: "advisory", whenAbsent: "ignore" };
export const MENTIONED: Bond = { strength: "loose", whenAbsent: "ignore" };
