// Cache: the last value of one member rule or query for each member. A call is made again only if something that it
// read has changed.
import { equal, NONE, type Json } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import type { Identity } from "../../model/ref.js";
import type { Knowledge } from "../../snapshot/snapshot.js";
import type { Asked } from "../../snapshot/view.js";
import type { Member } from "../input/member.js";
import type { Facts, MemberQuery } from "../rules/facts.js";
import type { Result } from "../tasks/result.js";
import { DistinctItems } from "./distinct.js";
import { Edits } from "./edits.js";
import { PositionSet } from "./position-set.js";
import { ReadIndex, type Answerer } from "./read-index.js";
import { fieldOf, recordingFields, type ReadRecorder, type Reads } from "./reads.js";

/** One plan's way to the members, which are numbered in the order in which rules are called for them. */
export interface Positions {
  readonly at: (position: number) => Member;
  readonly identityAt: (position: number) => Identity;
  readonly positionOf: (identity: Identity) => number | undefined;
}

export class MemberCalls<T extends object> {
  readonly #query: MemberQuery<T>;
  readonly #values: DistinctItems<T>;
  /** The live object that each call's member had. */
  readonly #stored: (ApiObject | undefined)[];
  readonly #stale: PositionSet;
  /** What each call asked about objects that are not members. A controller has to keep watching those. */
  readonly #questions = new Map<number, readonly Asked[]>();
  readonly #index = new ReadIndex();
  readonly #edits = new Edits();
  #changes = 0;

  constructor(query: MemberQuery<T>, size: number) {
    this.#query = query;
    this.#values = new DistinctItems(size);
    this.#stored = Array.from({ length: size });
    this.#stale = new PositionSet(size);
  }

  /** It stays the same for as long as every call gives an equal value. Nothing while some call cannot be reused. */
  get version(): number | undefined {
    return this.#stale.isEmpty ? this.#changes : undefined;
  }

  /** The distinct values of all the calls, as `callForEach` gives them. */
  values(facts: Facts, pass: CallContext, onValue?: (value: T) => void): readonly T[] {
    const once = this.update(facts, pass, onValue);
    return this.#values.distinct(once);
  }

  /** The questions of the calls that can be reused. */
  questions(): Asked[] {
    return [...this.#questions.values()].flat();
  }

  /** Makes the calls that are outdated. Returns the values that are not kept, each with its position. */
  update(
    facts: Facts,
    { knowledge, recorder, members }: CallContext,
    onValue?: (value: T) => void,
  ): (readonly [number, T])[] {
    const source: Answerer = { knowledge, field: (name) => fieldOf(facts, name) };
    this.#markOutdated(source, members);
    const once: (readonly [number, T])[] = [];
    let recording: Facts | undefined;
    for (let [position, tasks] = [-1, 0]; ;) {
      // A call may have returned a task for an object that a later call found none for.
      for (; tasks < recorder.tasked.length; tasks++) this.#markTasked(recorder.tasked[tasks] as Identity, members);
      const next = this.#stale.after(position);
      if (next === undefined) return once;
      position = next;
      const [member, given, asked] = [
        members.at(position),
        (recording ??= recordingFields(facts, recorder)),
        facts.view.questions.length,
      ];
      const [value, reads] = recorder.during(() => this.#query(member, given));
      if (value !== undefined) onValue?.(value);
      if (isReusable(value, reads, facts)) {
        this.#index.add(position, reads, source, member);
        this.#keep(
          position,
          member,
          value,
          facts.view.questions.slice(asked).filter((each) => !facts.wanted.has(each)),
        );
      } else {
        this.#forget(position);
        if (value !== undefined) once.push([position, value]);
      }
    }
  }

  #markOutdated(source: Answerer, members: Positions): void {
    const { store } = source.knowledge;
    const edited = this.#edits.upTo(store, this.#stored.length);
    const suspects = edited?.flatMap((identity) => members.positionOf(identity) ?? NONE) ?? this.#stored.keys();
    for (const position of suspects)
      if (store.get(members.identityAt(position)) !== this.#stored[position]) this.#stale.add(position);
    for (const position of this.#index.takeOutdated(source, edited)) this.#stale.add(position);
  }

  #markTasked(identity: Identity, members: Positions): void {
    const own = members.positionOf(identity);
    if (own !== undefined) this.#stale.add(own);
    for (const position of this.#index.takeTasked(identity)) this.#stale.add(position);
  }

  #keep(position: number, member: Member, value: T | undefined, questions: readonly Asked[]): void {
    const old = this.#values.at(position);
    // A value that another member has too counts once, so an equal copy of it is a change.
    const isUnshared = this.#values.countOf(old) === 1 && this.#values.countOf(value) === 0;
    const isSame = old === value || (isUnshared && equal(old as Json, value as Json));
    if (!isSame || !equal(this.#questions.get(position) ?? NONE, questions)) this.#changes++;
    this.#values.set(position, value);
    if (questions.length > 0) this.#questions.set(position, questions);
    else this.#questions.delete(position);
    this.#stored[position] = member.stored;
    this.#stale.delete(position);
  }

  #forget(position: number): void {
    this.#changes++;
    this.#values.set(position, undefined);
    this.#questions.delete(position);
  }
}

export interface CallContext {
  readonly knowledge: Knowledge;
  readonly recorder: ReadRecorder;
  readonly members: Positions;
}

/** Tasks and functions belong to one plan: they may read its view later, and would keep its snapshot alive. */
function isReusable(
  value: Partial<Result> | undefined,
  { isReusable, fields }: Reads,
  { written, removals }: Facts,
): boolean {
  const seesTasks = (name: string): boolean =>
    name === "earlier" || (name === "written" && written.length > 0) || (name === "removals" && removals.length > 0);
  const hasTasks = Boolean(value?.tasks?.length) || value?.records?.some((each) => typeof each === "function");
  return isReusable && !hasTasks && !fields.some(seesTasks);
}
