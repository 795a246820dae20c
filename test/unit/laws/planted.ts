// Bugs that are planted in a sound controller. The oracles get the honest render, and the reconciler a spoilt one.
import type { Desired, Outcome, Send } from "kubeplan";
import { reconcile } from "kubeplan/run";
import { blueprintWorld, checkLaws, desiredBy } from "kubeplan/testing";
import type { Blueprint, Law, LawOptions, Schedule, Tally } from "kubeplan/testing";

export interface Bug {
  /** Changes what the reconciler renders. */
  readonly render?: (desired: any, owner: any) => Desired;
  /** Changes the reconciler's requests. */
  readonly through?: (send: Send) => Send;
  /** Runs after each pass, and may change its outcome. */
  readonly after?: (outcome: Outcome, send: Send, owner: any) => Promise<Outcome | void> | Outcome | void;
}

export function check(
  law: Law,
  history: Schedule<Blueprint>,
  { render = (each) => each, through = (send) => send, after }: Bug,
  more: Partial<LawOptions<Blueprint>> = {},
): Promise<Tally> {
  const world = blueprintWorld();
  return checkLaws({
    ...world,
    // A plain arbitrary, so that a failure's specs are not shrunk, which takes longer than finding it.
    specs: world.specs.map((each) => each),
    laws: [law],
    examples: [history],
    runs: 0,
    reconcile: async (owner, send, { now, sleep, entropy }) => {
      const outcome = await reconcile(render(desiredBy(owner as any), owner), through(send), { now, sleep, entropy });
      return (await after?.(outcome, send, owner)) ?? outcome;
    },
    ...more,
  });
}

export const without = (field: keyof Desired): Bug => ({ render: ({ [field]: _, ...rest }) => rest });

/** Edits a copy of each manifest of a kind. */
export const editing = (kind: string, edit: (manifest: any, owner: any) => unknown): Bug => ({
  render: (desired, owner) => {
    const objects = structuredClone(desired.objects);
    for (const each of objects) if (each.kind === kind) edit(each, owner);
    return { ...desired, objects };
  },
});

export const generationOf = (owner: any): number => owner.metadata.generation;

/** Sends one more request after each pass for the second spec, or for the deleted owner. */
export const alsoSending = (method: "DELETE" | "PATCH", path: string, patch?: object): Bug => ({
  after: async (_, send, owner) => {
    if (generationOf(owner) === 1) return;
    const [group, rest] = path.split(" ");
    const headers = { "content-type": patch ? "application/merge-patch+json" : "application/json" };
    await send({ method, path: `${group}/namespaces/default/${rest}`, headers, body: JSON.stringify(patch ?? {}) });
  },
});

export const blindToPods: Bug = {
  through: (send) => (request) =>
    send({ ...request, path: request.path.replace(/\/pods\?.*/, "/pods?labelSelector=none") }),
};
