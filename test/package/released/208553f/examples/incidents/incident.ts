import type { ApiObject, Desired, Send } from "kubeplan";
import { reconcile } from "kubeplan/run";
import { checkLaws, LAWS, type LawOptions, type Tally } from "kubeplan/testing";

/** A controller on kubeplan, a hand-written one with the original bug, and how to tell them apart. */
export interface Incident<Spec> {
  readonly desired: (owner: never) => Desired;
  readonly byHand: (owner: never, send: Send) => Promise<void>;
  /** Two specs, the second a change to the first, for a demonstration. */
  readonly story: readonly [Spec, Spec];
  readonly check: Omit<LawOptions<Spec>, "reconcile">;
}

type Runs = Pick<LawOptions<unknown>, "runs" | "seed">;

/** The cluster has checked the owner against its CRD, so it has the controller's type. */
export const typed = (owner: ApiObject): never => owner as never;

/** Under every fault. */
export function checkController<Spec>({ desired, check }: Incident<Spec>, runs: Runs): Promise<Tally> {
  return checkLaws({
    ...check,
    ...runs,
    reconcile: (owner, send, environment) => reconcile(desired(typed(owner)), send, environment),
  });
}

/** Leniently: these reconcilers write on every pass and guard nothing, so the whole check would stop at that. */
export function checkByHand<Spec>({ byHand, check }: Incident<Spec>, runs: Runs): Promise<Tally> {
  return checkLaws({
    ...check,
    ...runs,
    faults: [],
    laws: LAWS.filter((law) => law !== "quiet" && law !== "converges"),
    reconcile: (owner, send) => byHand(typed(owner), send),
  });
}
