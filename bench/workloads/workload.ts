import type { Either } from "fp-ts/lib/Either.js";
import type { ApiObject, Desired, InputErrors, Plan, Ref } from "../../src/index.js";
import { explainErrors, plan, snapshot } from "../harness/library.js";

/** A planning problem as JSON text, with its answer. Text comes in pages, since V8 limits a string to 512 MiB. */
export interface Workload {
  /** What the cost is divided by: objects, or the items of lists. */
  readonly size: number;
  readonly livePages: readonly string[];
  readonly manifestPages: readonly string[];
  /** The `Desired` without its objects. */
  readonly header: string;
  /** Narrows what was parsed to what is planned. */
  readonly select?: (input: Input) => Input;
  /** Every write to an object other than the owner, as `writeOf` spells it. */
  readonly writes: readonly string[];
  /** Whether each of those writes must wait for the one before it. */
  readonly chained?: boolean;
}

export interface Input {
  readonly live: readonly ApiObject[];
  readonly desired: Desired;
}

export const MANAGER = "bench-controller";
export const NOW = "2025-06-01T12:00:00Z";

/** The page size of kubectl and of client-go's pager. */
export const PAGE_SIZE = 500;

export function paginate<T>(items: readonly T[], toText: (item: T) => string): string[] {
  const pages: string[] = [];
  for (let start = 0; start < items.length; start += PAGE_SIZE) {
    const texts = items.slice(start, start + PAGE_SIZE).map(toText);
    // Going through bytes gives a flat string, as a reply from the network is.
    pages.push(Buffer.from(`[${texts.join(",")}]`).toString());
  }
  return pages;
}

export function parsePages(pages: readonly string[]): ApiObject[] {
  const objects: ApiObject[] = [];
  for (const page of pages) objects.push(...(JSON.parse(page) as ApiObject[]));
  return objects;
}

export function parse({ livePages, manifestPages, header }: Workload): Input {
  const desired = { ...(JSON.parse(header) as Desired), objects: parsePages(manifestPages) };
  return { live: parsePages(livePages), desired };
}

export function inputOf(workload: Workload, parsed: Input = parse(workload)): Input {
  return workload.select?.(parsed) ?? parsed;
}

export function orThrow<T>(result: Either<InputErrors, T>): T {
  if (result._tag === "Left") throw new Error(explainErrors(result.left));
  return result.right;
}

export function snapshotAndPlan({ live, desired }: Input): Plan {
  return orThrow(plan(orThrow(snapshot(live)), desired, { now: NOW }));
}

export function writeOf(action: string, target: Ref | ApiObject): string {
  const { namespace = "", name } = "metadata" in target ? target.metadata : target;
  return `${action} ${target.kind} ${namespace}/${name}`;
}
