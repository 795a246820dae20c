// Histories whose faults are aimed at what the program was seen to do in the same history without faults.
import type { Fault, FaultName, OwnerChange, Round, Schedule } from "../../faults/fault.js";
import type { Journal, Sent } from "./aimed-requests.js";
import type { Aimed } from "./types.js";

export interface History {
  readonly title: string;
  readonly schedule: Schedule<unknown>;
  /** Histories of one rank take turns with those of the others. A lower rank gets more turns. */
  readonly rank: number;
  /** The write that its fault is aimed at. */
  readonly target?: string;
  /** If given, no other law counts, but for a stale copy of an address or a password. */
  readonly onlyLaw?: string;
}

export const DELETION: OwnerChange<unknown> = { deletion: "Background" };

/** Even without faults it has one pass, so that its requests get a journal of their own. */
export function round(
  change: OwnerChange<unknown>,
  faults: readonly Fault<unknown>[] = [],
  recovers = true,
): Round<unknown> {
  return { change, passes: [faults], recovers };
}

/** More writes of one sort in a row than this are a loop over like things. */
const MAX_REPEATS = 3;
const OTHER_FAULTS = ["server-error", "lost-reply", "duplicate", "forbidden", "throttled", "late-delivery"] as const;

interface Position {
  readonly isFirst: boolean;
  /** A child that is made and not yet recorded is the likeliest to be left over. */
  readonly followsCreate: boolean;
}

export class Queue {
  readonly #waiting: History[] = [];
  readonly #turns = new Map<number | string | undefined, number>();

  get size(): number {
    return this.#waiting.length;
  }

  add(histories: readonly History[]): void {
    this.#waiting.push(...histories);
  }

  take(): History | undefined {
    const turnsOf = (sort: number | string | undefined): number => this.#turns.get(sort) ?? 0;
    const cost = ({ rank, target }: History): number => (turnsOf(rank) + 1) * (rank + 2) + turnsOf(target);
    const [next] = this.#waiting.toSorted((left, right) => cost(left) - cost(right));
    if (next === undefined) return undefined;
    for (const sort of [next.rank, next.target ?? []].flat()) this.#turns.set(sort, turnsOf(sort) + 1);
    return this.#waiting.splice(this.#waiting.indexOf(next), 1)[0];
  }
}

export class Aims {
  readonly #faults: readonly FaultName[];
  readonly #taken = new Set<string>();

  constructor(faults: readonly FaultName[]) {
    this.#faults = faults;
  }

  /** For each write that is new in its place, the history up to that write, once with each fault. */
  at(schedule: Schedule<unknown>, journals: readonly Journal[], isOwner: (request: string) => boolean): History[] {
    return schedule.flatMap(({ change }, index) => {
      const sent = journals[index]?.sent ?? [];
      const phase = index === 0 ? "creation" : "spec" in change ? "update" : "deletion";
      const writes = sent.filter(({ didWork, at }) => didWork && at < MAX_REPEATS + 2);
      // A read that fails must not be taken for an object that is absent.
      const reads = sent.filter(
        ({ on, at, status, to }) => on === "read" && at === 0 && status === 200 && phase !== "creation" && !isOwner(to),
      );
      return [
        ...writes.flatMap((write, position) =>
          this.#isNew(`${phase} ${writes[position - 1]?.to} ${write.to}`)
            ? this.#hitting(schedule, index, write, phase, {
                isFirst: index + position === 0,
                followsCreate: writes[position - 1]?.status === 201,
              })
            : [],
        ),
        ...reads.flatMap((read) =>
          this.#isNew(`${phase} ${read.to}`) && this.#faults.includes("server-error")
            ? [
                {
                  title: `server-error at ${read.to}, in the ${phase}`,
                  rank: 4,
                  schedule: upTo(schedule, index, [aimed("server-error", read)]),
                },
              ]
            : [],
        ),
      ];
    });
  }

  #hitting(
    schedule: Schedule<unknown>,
    index: number,
    write: Sent,
    phase: string,
    { isFirst, followsCreate }: Position,
  ): History[] {
    const has = (kind: FaultName): boolean => this.#faults.includes(kind);
    const history = (what: string, rank: number, faults: Fault<unknown>[], next?: OwnerChange<unknown>): History => ({
      title: `${what} at ${write.to}, in the ${phase}`,
      rank,
      target: write.to,
      schedule: next ? [...upTo(schedule, index, faults, false), round(next)] : upTo(schedule, index, faults),
    });
    const [crash, change] = [aimed("crash", write), aimed("spec-change", write)];
    const back = phase === "update" ? schedule[index - 1]?.change : undefined;
    const deletion = phase !== "deletion" && has("owner-deleted") ? DELETION : undefined;
    return [
      ...(has("crash") && !isFirst ? [history("crash", 0, [crash])] : []),
      ...OTHER_FAULTS.filter(has).map((kind) => history(kind, kind === "server-error" ? 2 : 3, [aimed(kind, write)])),
      ...(back && has("spec-change") ? [history("a change back", 2, [change], back)] : []),
      ...(back && has("crash") ? [history("crash and a change back", followsCreate ? 0 : 3, [crash], back)] : []),
      ...(deletion && has("crash")
        ? [history("crash and deletion", phase === "creation" ? 3 : 5, [crash], deletion)]
        : []),
      ...(deletion && has("spec-change") ? [history("deletion", 5, [change], deletion)] : []),
    ];
  }

  /** The faults that hit no single request, on a change that has an effect. */
  around(from: unknown, to: unknown, hasSecondOwner: boolean): History[] {
    if (!this.#isNew("around")) return [];
    const [first, change] = [round({ spec: from }), { spec: to }];
    const watch = (kind: "watch-drop" | "watch-skip"): Fault<unknown>[] => [{ kind, after: 0 }];
    const second = (leaves: boolean): Fault<unknown>[] => [
      { kind: "second-owner", on: "write", at: 1e6, spec: from, leaves },
    ];
    const rewind: Fault<unknown>[] = [{ kind: "watch-rewind", behind: 16 }];
    const all: readonly (readonly [string, readonly FaultName[], Schedule<unknown>])[] = [
      ["a change while its watches break", ["watch-drop"], [first, round(change, watch("watch-drop"))]],
      ["a change that its watches miss", ["watch-skip"], [first, round(change, watch("watch-skip"))]],
      [
        "a deletion that its watches miss",
        ["watch-skip", "owner-deleted"],
        [first, round(DELETION, watch("watch-skip"))],
      ],
      ["a namesake of a deleted owner", ["owner-recreated"], [first, round(DELETION), round(change)]],
      ["an equal namesake of a deleted owner", ["owner-recreated"], [first, round(DELETION), first]],
      [
        "a namesake that its watches miss",
        ["owner-recreated", "watch-skip"],
        [first, round(DELETION, watch("watch-skip"), false), round(change)],
      ],
      ["a deletion in the foreground", ["owner-deleted"], [first, round({ deletion: "Foreground" })]],
      ["watches that go back to an earlier spec", ["watch-rewind"], [first, round(change, rewind)]],
      [
        "watches that go back to a deleted owner",
        ["watch-rewind", "owner-recreated"],
        [first, round(DELETION), round(change, rewind)],
      ],
    ];
    const withSecond = [round({ spec: from }, second(false)), round(change), round(DELETION)];
    return [
      ...(hasSecondOwner ? [{ title: "a second owner", rank: 1, schedule: withSecond }] : []),
      ...all.flatMap(([title, needs, schedule]) =>
        needs.every((kind) => this.#faults.includes(kind)) ? [{ title, rank: 1, schedule }] : [],
      ),
    ];
  }

  /** The second owner has fewer children, so a prune that also selects the first one's has something to delete. */
  beside(spec: unknown, other: unknown, field: string): History[] {
    if (!this.#isNew(`beside ${field}`)) return [];
    const second: Fault<unknown> = { kind: "second-owner", on: "write", at: 1e6, spec: other, leaves: false };
    return [{ title: `a second owner with other ${field}`, rank: 1, schedule: [round({ spec }, [second])] }];
  }

  /** An operator need not put a child back. But one that watches the kind, and does so on a restart, lacks a handler. */
  deleting(spec: unknown, child: string, index: number): History[] {
    if (!this.#isNew(`deleting ${child}`)) return [];
    const drift: Fault<unknown> = { kind: "drift", edit: "delete", object: index, field: 0, on: "write", at: 1e6 };
    return [{ title: `somebody deletes ${child}`, rank: 1, onlyLaw: "wakes", schedule: [round({ spec }, [drift])] }];
  }

  #isNew(key: string): boolean {
    return !this.#taken.has(key) && Boolean(this.#taken.add(key));
  }
}

const aimed = (kind: FaultName, { on, at, to }: Sent): Aimed<unknown> => ({ kind, on, at, to }) as Aimed<unknown>;

function upTo(
  schedule: Schedule<unknown>,
  index: number,
  faults: readonly Fault<unknown>[],
  recovers = true,
): Schedule<unknown> {
  return [...schedule.slice(0, index), round((schedule[index] as Round<unknown>).change, faults, recovers)];
}
