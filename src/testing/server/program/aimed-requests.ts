// A program's requests. They are recorded, so that a later history can aim a fault at each.
import type { Reply, Request } from "../../../model/send.js";
import { changesAfter } from "../../cluster/history.js";
import { queryOf } from "../../cluster/replies.js";
import type { StoredChange } from "../../cluster/types.js";
import type { Fault, Moment } from "../../faults/fault.js";
import { Requests } from "../../laws/requests.js";
import { describeRequest } from "../../laws/transcript.js";
import type { RequestOptions } from "../../laws/whole/controller.js";
import type { World } from "../../laws/world.js";
import type { Aimed } from "./types.js";

/** One request, counted among those like it since the owner last changed. */
export interface Sent extends Moment {
  readonly to: string;
  /** Absent if it got no reply. */
  readonly status: number | undefined;
  readonly didWork: boolean;
  readonly faults: readonly string[];
}

/** The requests that followed one change of the owner. */
export class Journal {
  readonly sent: Sent[] = [];
  readonly #counts = new Map<string, number>();

  next(to: string): number {
    const at = this.#counts.get(to) ?? 0;
    this.#counts.set(to, at + 1);
    return at;
  }

  /** The writes that the server refused for good when they were last sent. */
  get refused(): string[] {
    const last = new Map(this.sent.flatMap(({ on, to, status }) => (on === "write" ? [[to, status]] : [])));
    return [...last].flatMap(([to, status]) => (status === 400 || status === 403 || status === 422 ? to : []));
  }
}

export const isAimed = <Spec>(fault: Fault<Spec>): fault is Aimed<Spec> => "to" in fault;

export class AimedRequests<Spec> extends Requests<Spec> {
  /** The aimed faults whose request has not come. */
  readonly unmet: Set<Aimed<Spec>>;
  readonly #world: World<Spec>;
  readonly #faults: Fault<Spec>[];
  readonly #journal: Journal;
  readonly #isWork: (change: StoredChange) => boolean;

  constructor(
    world: World<Spec>,
    options: RequestOptions<Spec>,
    journal: Journal,
    isWork: (change: StoredChange) => boolean,
  ) {
    const faults = options.faults.filter((fault) => !isAimed(fault));
    super(world, { ...options, faults });
    this.unmet = new Set(options.faults.filter(isAimed));
    [this.#world, this.#faults, this.#journal, this.#isWork] = [world, faults, journal, isWork];
  }

  override async serve(request: Request): Promise<Reply | undefined> {
    const on = request.method === "GET" || queryOf(request).has("dryRun") ? "read" : "write";
    const to = describeRequest(request);
    const at = this.#journal.next(to);
    for (const fault of this.unmet)
      if (fault.to === to && fault.at === at) {
        this.unmet.delete(fault);
        this.#faults.push({ ...fault, on, at: this.sent[on] } as Fault<Spec>);
      }
    const faults = this.#faults.filter((fault) => "at" in fault && fault.on === on && fault.at === this.sent[on]);
    const world = this.#world;
    const [{ revision }, ours] = [world.cluster.checkpoint(), world.changes.ours];
    const hadCrashed = this.crashed;
    const reply = await super.serve(request);
    if (this.crashed && !hadCrashed && faults.some(({ kind }) => kind === "crash"))
      world.transcript.splice(world.transcript.lastIndexOf("  crashes"), 0, `  ${to} -> never arrives (crash)`);
    // Its own changes come first, unless somebody interfered. The cluster's controllers made the rest.
    const stored = changesAfter(world.cluster.checkpoint().history, revision).slice(0, world.changes.ours - ours);
    const didWork = stored.filter(({ change }) => this.#isWork(change)).length > 0;
    this.#journal.sent.push({ on, to, at, status: reply?.status, didWork, faults: faults.map(({ kind }) => kind) });
    return reply;
  }
}
