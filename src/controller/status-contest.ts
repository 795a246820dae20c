// Two controllers that want different statuses on one owner would overwrite each other for ever. So a status that keeps
// being overwritten is written again only after longer and longer pauses.
import { shortHash } from "../model/format.js";
import type { Written } from "../model/outcome.js";
import type { Problem } from "../model/problem.js";
import type { Plan } from "../model/step.js";

/** The status that this controller last wrote to an owner. */
export interface LastStatus {
  readonly digest: string;
  readonly at: number;
  /** How often in a row it had to be written again. */
  readonly repeats: number;
  readonly isWithheld: boolean;
}

/** A status that has stood this long was overwritten by an edit, and not in a contest. */
const CONTEST_MS = 60_000;
const LONGEST_PAUSE_MS = 30 * 60_000;
/** By `repeats`. The two short pauses outlast the overlap of a rolling update. */
const PAUSES_MS = [0, 0, 0, 0, 0, 30_000, 90_000];
/** A controller that cannot render the owner gives way first. */
const PAUSES_OF_A_COMPLAINT_MS = [0];

/** For the length of one pass. */
export class StatusContest {
  readonly #now: number;
  #last: LastStatus | undefined;
  #planned: LastStatus | undefined;

  constructor(last: LastStatus | undefined, now: number) {
    this.#last = last;
    this.#now = now;
  }

  /** The status step of a plan, with the reason to leave it out, if it is to be left out. */
  objections({ steps }: Plan, use?: "complaint"): [string, Problem][] {
    const step = steps.find((each) => each.action === "status");
    if (step?.action !== "status") return [];
    const timeless = (key: string, value: unknown): unknown => (key === "lastTransitionTime" ? undefined : value);
    const digest = shortHash(JSON.stringify(step.body.status ?? null, timeless));
    const last = this.#last;
    const isContested = last?.digest === digest && (last.isWithheld || this.#now - last.at < CONTEST_MS);
    const pauses = use === "complaint" ? PAUSES_OF_A_COMPLAINT_MS : PAUSES_MS;
    if (!isContested || this.#now >= last.at + (pauses[last.repeats] ?? LONGEST_PAUSE_MS)) {
      this.#planned = { digest, at: this.#now, repeats: isContested ? last.repeats + 1 : 0, isWithheld: false };
      return [];
    }
    this.#last = { ...last, isWithheld: true };
    const cause = "something overwrites its status after each write, so that is written again only after a pause";
    const remedy = "Stop the other controller, or give each a `selector` of its own.";
    return [[step.id, { code: "unsettled", target: step.target, cause, remedy }]];
  }

  sinceLastMs(writes: readonly Written[]): number {
    return this.#now - (this.after(writes)?.at ?? -Infinity);
  }

  after(writes: readonly Written[]): LastStatus | undefined {
    return writes.some(({ action }) => action === "status") ? this.#planned : this.#last;
  }
}
