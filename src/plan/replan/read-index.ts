// Hot loop: a cache of who has read what, and of the answer that they got. It changes its own tables in place.
import { IdentityMap } from "../../model/identity-map.js";
import { NONE } from "../../model/json/json.js";
import { areSame } from "../../model/order.js";
import { sameIdentity, type Identity } from "../../model/ref.js";
import type { Probe } from "../../snapshot/recorder.js";
import type { Knowledge } from "../../snapshot/snapshot.js";
import { Edits } from "./edits.js";
import type { Reads } from "./reads.js";

/** One thing that was read. Readers are numbered by their caller. */
interface Entry<What> {
  readonly what: What;
  readonly answer: unknown;
  readonly readers: Set<number>;
}

/** What the answers come from. */
export interface Answerer {
  readonly knowledge: Knowledge;
  readonly field: (name: string) => unknown;
}

/** An entry is dropped when its answer changes. Its readers are then called again, and add what they read this time. */
export class ReadIndex {
  readonly #objects = new IdentityMap<Entry<Identity>>();
  readonly #withoutTask = new IdentityMap<Entry<Identity>>();
  readonly #probes = new Map<string, Entry<Probe>>();
  readonly #fields = new Map<string, Entry<string>>();

  /** `takeOutdated` must have run for this source. Reads of `implied` are left out, since the caller sees to them. */
  add(
    reader: number,
    { objects, withoutTask, probes, fields }: Reads,
    { knowledge, field }: Answerer,
    implied?: Identity,
  ): void {
    const isImplied = (identity: Identity): boolean => implied !== undefined && sameIdentity(identity, implied);
    for (const each of objects)
      if (!isImplied(each)) enter(this.#objects, each, each, () => knowledge.store.get(each), reader);
    for (const each of withoutTask) if (!isImplied(each)) enter(this.#withoutTask, each, each, () => undefined, reader);
    for (const each of probes) enter(this.#probes, each.key, each, () => each.ask(knowledge), reader);
    for (const each of fields) enter(this.#fields, each, each, () => field(each), reader);
  }

  /** The readers that would get another answer now. `edited` narrows down which objects may differ, if that is known. */
  takeOutdated({ knowledge, field }: Answerer, edited: readonly Identity[] | undefined): number[] {
    const suspects = edited?.flatMap((identity) => this.#objects.get(identity) ?? NONE) ?? this.#objects.values();
    const objects = suspects.filter(({ what, answer }) => knowledge.store.get(what) !== answer);
    const probes = [...this.#probes.values()].filter(({ what: { kind, ask }, answer }) => {
      const isUnaffected = kind !== undefined && edited?.every((each) => each.kind !== kind);
      return !isUnaffected && !isSameAnswer(ask(knowledge), answer);
    });
    const fields = [...this.#fields.values()].filter(({ what, answer }) => !isSameAnswer(field(what), answer));
    for (const { what } of objects) this.#objects.delete(what);
    for (const { what } of probes) this.#probes.delete(what.key);
    for (const { what } of fields) this.#fields.delete(what);
    return [...objects, ...probes, ...fields].flatMap(({ readers }) => [...readers]);
  }

  /** The readers that found no task for an object which has one now. */
  takeTasked(identity: Identity): Iterable<number> {
    return this.#withoutTask.delete(identity)?.readers ?? NONE;
  }
}

interface Entries<Key, What> {
  get(key: Key): Entry<What> | undefined;
  set(key: Key, entry: Entry<What>): unknown;
}

function enter<Key, What>(entries: Entries<Key, What>, key: Key, what: What, ask: () => unknown, reader: number): void {
  const entry = entries.get(key);
  if (entry === undefined) entries.set(key, { what, answer: ask(), readers: new Set([reader]) });
  else entry.readers.add(reader);
}

function isSameAnswer(one: unknown, other: unknown): boolean {
  if (one instanceof Set && other instanceof Set) return one === other || areSame([...one], [...other]);
  return one === other || (Array.isArray(one) && Array.isArray(other) && areSame(one, other));
}

/** Whether all the answers to one call still hold. Once one has changed, it stays outdated. */
export class Validity {
  readonly #index = new ReadIndex();
  readonly #edits = new Edits();
  readonly #size: number;
  #holds = true;

  constructor(reads: Reads, source: Answerer) {
    this.#size = reads.objects.length;
    this.#edits.upTo(source.knowledge.store, 0);
    this.#index.add(0, reads, source);
  }

  holds(source: Answerer): boolean {
    return (this.#holds &&=
      this.#index.takeOutdated(source, this.#edits.upTo(source.knowledge.store, this.#size)).length === 0);
  }
}
