/** One guard that `npm run mutate` takes out. Each file in scripts/mutations exports some as `MUTATIONS`, by name. */
export interface Mutation {
  /** Under src. The first `from` in it becomes `to`. */
  readonly file: string;
  readonly from: string;
  readonly to: string;
  /** Part of the path of a unit or property test file, and part of the name of the test that should fail. */
  readonly caughtBy: readonly [string, string];
}

export type Mutations = Readonly<Record<string, Mutation>>;

export function edit(file: string, from: string, to: string, caughtBy: Mutation["caughtBy"]): Mutation {
  return { file, from, to, caughtBy };
}

export function scenario(test: string): Mutation["caughtBy"] {
  return ["unit/scenarios.test", test];
}

/** The test of this line, from 0, of test/property/found-histories.jsonl. */
export function history(index: number): Mutation["caughtBy"] {
  return ["found-faults.long", `history ${index} keeps`];
}
