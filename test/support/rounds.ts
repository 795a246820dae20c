// Short ways to write a history of blueprints.
import type { Blueprint, Fault, Round } from "kubeplan/testing";

export const to = (parts: Blueprint["parts"], ...faults: Fault<Blueprint>[]): Round<Blueprint> => ({
  change: { spec: { parts } },
  passes: faults.length > 0 ? [faults] : [],
  recovers: true,
});

/** The next change comes before the reconciler has finished. */
export const unfinished = (round: Round<Blueprint>): Round<Blueprint> => ({ ...round, recovers: false });

export const deleted = (deletion: "Background" | "Foreground" | "Orphan" | "Namespace"): Round<Blueprint> => ({
  change: { deletion },
  passes: [],
  recovers: true,
});

const BEFORE_THE_PASS = { on: "read", at: 0 } as const;

export const FREQUENT = { kind: "frequent-passes" } as const;
export const event = (name: string) => ({ kind: "event", name, ...BEFORE_THE_PASS }) as const;
export const meddling = (act: Extract<Fault<never>, { kind: "meddling" }>["act"], object = 0) =>
  ({ kind: "meddling", act, object, ...BEFORE_THE_PASS }) as const;
export const delayAfter = (seconds: number) => ({ kind: "delay", seconds, on: "write", at: 99 }) as const;
