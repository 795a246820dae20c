export interface Settings {
  /** Small sizes and one repetition: the plans are checked, and the times mean nothing. */
  readonly quick: boolean;
  /** The size that the targets are stated for, unless `--size` gives another. */
  readonly size: number;
  readonly repetitions: number;
  readonly profile: boolean;
}

export const TARGET_SIZE = 100_000;

/** One line of the table. */
export interface Row {
  readonly measure: string;
  readonly target?: Target;
  /** Absent if the measure could not be taken; `detail` then says why. */
  readonly value?: number;
  readonly unit: string;
  readonly detail: string;
  readonly curve?: readonly Point[];
  /** What the library itself spent, which `--against` compares. */
  readonly spent?: { readonly amount: number; readonly unit: string };
}

export type Target = { readonly atMost: number } | { readonly atLeast: number };

/** CPU microseconds per object at one size. */
export interface Point {
  readonly size: number;
  readonly parse: number;
  readonly plan: number;
}

/** Throws if a plan is wrong. */
export type Measure = (settings: Settings, name: string) => Promise<readonly Row[]>;

export function progress(text: string): void {
  process.stderr.write(`  ${text}\n`);
}

export function count(value: number): string {
  return value.toLocaleString("en-US");
}

export function rounded(value: number): string {
  return value >= 100 ? count(Math.round(value)) : value.toPrecision(value < 1 ? 2 : 3);
}
