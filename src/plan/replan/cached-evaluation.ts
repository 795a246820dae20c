// Cache: the `Evaluation` of one `replan`. It records what the rules read, and calls a member rule only where it has to.
import type { IdentityMap } from "../../model/identity-map.js";
import type { ApiObject } from "../../model/object.js";
import type { Probe } from "../../snapshot/recorder.js";
import type { Knowledge } from "../../snapshot/snapshot.js";
import type { Collector } from "../derive/wanted.js";
import { callForEach, DIRECT, type Evaluation, type Linked } from "../evaluation.js";
import type { Context, PlanInput } from "../input/context.js";
import type { Member, Wanted } from "../input/member.js";
import { findLinks, type Links } from "../references/wanted.js";
import { cacheable, isCacheable, type Facts, type MemberQuery, type MemberRule } from "../rules/facts.js";
import type { Result } from "../tasks/result.js";
import { MemberCache, originOf } from "./member-cache.js";
import type { CallContext, MemberCalls } from "./member-calls.js";
import { ReadRecorder, RecordedTasks, recordingFields } from "./reads.js";

/** A query that a plan has run for every member. */
export interface QueryRun {
  readonly calls: MemberCalls<object>;
  readonly facts: Facts;
}

export class CachedEvaluation implements Evaluation {
  readonly recorder = new ReadRecorder();
  readonly runs: QueryRun[] = [];
  readonly #knowledge: Knowledge;
  readonly #earlier: MemberCache | undefined;
  /** Set between collecting new members and finding their links. */
  #collected: { readonly origin: string; readonly probes: readonly Probe[] } | undefined;
  #cached: (CallContext & { readonly cache: MemberCache }) | undefined;

  #isInCall = false;

  constructor(knowledge: Knowledge, earlier: MemberCache | undefined) {
    this.#knowledge = knowledge;
    this.#earlier = earlier;
  }

  /** The members that this plan has used: the earlier ones, new ones, or none if they cannot be kept. */
  get cache(): MemberCache | undefined {
    return this.#cached?.cache;
  }

  readonly collector: Collector = (derived, context, collect) => {
    const [origin, earlier] = [originOf(derived, context), this.#earlier];
    if (earlier !== undefined && earlier.origin === origin && earlier.appliesTo(this.#knowledge, context.options))
      return this.use(earlier, context).wanted;
    const [wanted, { probes, isReusable }] = this.recorder.during(collect);
    if (origin !== undefined && isReusable) this.#collected = { origin, probes };
    return wanted;
  };

  /** Makes this evaluation go by these members. */
  use(cache: MemberCache, context: Context): CallContext & { readonly wanted: Wanted } {
    const members = cache.positionsIn(this.#knowledge.store, context);
    this.#cached = { cache, knowledge: this.#knowledge, recorder: this.recorder, members };
    return { ...this.#cached, wanted: cache.wantedAt(members, this.recorder) };
  }

  linked(input: PlanInput): Linked {
    if (this.#cached !== undefined) return { wanted: input.wanted, links: this.#cached.cache.links };
    const [links, { probes, isReusable }] = this.recorder.during(() => findLinks(input));
    const collected = this.#collected;
    if (collected === undefined || !isReusable) return { wanted: input.wanted, links };
    const cache = new MemberCache(collected.origin, input, links, [...collected.probes, ...probes], this.#knowledge);
    return { wanted: this.use(cache, input).wanted, links };
  }

  taskIndex<T>(): IdentityMap<T> {
    return new RecordedTasks(this.recorder);
  }

  unwanted(kinds: readonly string[], input: PlanInput): readonly ApiObject[] {
    const probe = this.cache?.unwanted.probe(kinds);
    if (probe === undefined) return DIRECT.unwanted(kinds, input);
    this.recorder.probe(probe);
    return probe.ask(this.#knowledge);
  }

  eachMember<T extends object>(
    query: MemberQuery<T>,
    facts: Facts,
    links: Links,
    onValue?: (value: T) => void,
  ): readonly T[] {
    const cached = this.#cached;
    if (cached === undefined) return DIRECT.eachMember(query, facts, links);

    // Here, all that the query reads counts as read by its caller.
    if (this.#isInCall || !isCacheable(query)) {
      const members = facts.wanted.values();
      return callForEach(
        links.ordered.map(({ index }) => members[index] as Member),
        query,
        recordingFields(facts, this.recorder),
      );
    }
    const calls = cached.cache.callsOf(query, facts.phase);
    const values = this.inCalls(() => calls.values(facts, cached, onValue));
    facts.view.askAgain(calls.questions());
    this.runs.push({ calls: calls, facts });
    return values;
  }

  applyToMembers(
    rules: readonly MemberRule[],
    facts: Facts,
    links: Links,
    onResult: (result: Result) => void,
  ): readonly Result[] {
    return this.#cached === undefined
      ? DIRECT.applyToMembers(rules, facts, links, onResult)
      : rules.flatMap((rule) => this.eachMember(cacheable(rule), facts, links, onResult));
  }

  inCalls<T>(run: () => T): T {
    this.#isInCall = true;
    try {
      return run();
    } finally {
      this.#isInCall = false;
    }
  }

  forSet(facts: Facts): Facts {
    return this.#cached === undefined ? facts : recordingFields(facts, this.recorder);
  }
}
