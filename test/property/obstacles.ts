// What the properties about removals have in common.
import fc from "fast-check";
import { expect } from "vitest";

export const CHECK = { seed: 1, numRuns: Number(process.env.KUBEPLAN_RUNS ?? 40), endOnFailure: true, unbiased: true };
export const KEEP = { "kubeplan/keep": "true" };

export const deletions = fc.constantFrom("Background", "Foreground");
export const isWrite = ({ method, path }: any): boolean => method !== "GET" && !path.includes("dryRun");

/** Deletes the owner, and lets the reconciler and garbage collection finish. */
export async function deleteOwner(
  { world, cluster, runFor }: any,
  propagationPolicy: string,
  spec: unknown,
): Promise<void> {
  cluster.delete(world.owner, { propagationPolicy });
  for (let round = 0; round < 20 && cluster.get(world.owner); round++) await runFor(10, spec);
  for (let round = 0; round < 4; round++) cluster.advance(40_000);
  expect(cluster.get(world.owner)).toBeUndefined();
}

/** After this many writes, every request fails. */
export function crashingAfter(writes: number, send: (request: any) => Promise<any>): typeof send {
  let left = writes;
  return (request) =>
    left < 0 || (isWrite(request) && --left < 0) ? Promise.reject(new Error("crash")) : send(request);
}
