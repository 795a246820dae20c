// Cache: the members and their links, which stay the same while the same objects are wanted, and all calls made for them.
import { isRight } from "fp-ts/lib/Either.js";
import { tryWalk } from "../../model/decode/read-objects.js";
import { toWire } from "../../model/decode/wire.js";
import { canonical, type Json } from "../../model/json/json.js";
import { CRD } from "../../model/kinds/custom.js";
import { ANY } from "../../model/kinds/schema.js";
import { areSame } from "../../model/order.js";
import { knowledgeProbe, listProbe, type Probe, type Recorder } from "../../snapshot/recorder.js";
import type { Knowledge } from "../../snapshot/snapshot.js";
import type { Store } from "../../snapshot/store.js";
import type { Context, PlanInput } from "../input/context.js";
import type { Derived } from "../input/derived.js";
import type { Member, Wanted } from "../input/member.js";
import { withStored } from "../input/wanted.js";
import type { Links } from "../references/wanted.js";
import type { MemberQuery } from "../rules/facts.js";
import { MemberCalls, type Positions } from "./member-calls.js";
import { Validity, type Answerer } from "./read-index.js";
import { noReads } from "./reads.js";
import { UnwantedObjects } from "./unwanted.js";

/** What `Catalog` and `View` go by without telling the recorder. */
const UNRECORDED: readonly Probe[] = [
  listProbe(CRD),
  knowledgeProbe("kinds"),
  knowledgeProbe("discovered"),
  knowledgeProbe("verbatim"),
  { key: "interests", ask: ({ interests }) => interests !== undefined },
];

const CALLBACKS = ["dependencies", "byProducts", "readiness"] as const;

/** Everything besides the prepared spec that the members are made from, as text. Nothing if `derive` returned no JSON. */
export function originOf({ manifests, holds }: Derived, { owner, hasLastWork }: Context): string | undefined {
  const {
    key,
    uid,
    exists,
    kind: { apiVersion, plural, hasStatus },
  } = owner;
  // As text, because `derive` may return dates, or change an object that it has returned before.
  const origin = [{ key, uid, exists, apiVersion, plural, hasStatus, hasLastWork }, manifests, holds.values()];
  const text = tryWalk("derive", undefined, () => canonical(toWire(origin, ANY) as Json));
  return isRight(text) ? text.right : undefined;
}

export class MemberCache {
  readonly origin: string;
  /** The members in `wanted` and `links` hold the live objects of the first plan. `wantedAt` gives current ones. */
  readonly wanted: Wanted;
  readonly links: Links;
  readonly unwanted: UnwantedObjects;
  readonly #options: Context["options"];
  readonly #validity: Validity;
  /** Each member as it was last asked for, by position. */
  readonly #members: Member[];
  /** By a member's `index`. */
  readonly #positions: Uint32Array;
  /** By phase, since one query may see different facts in each. */
  readonly #calls = new WeakMap<MemberQuery<object>, MemberCalls<object>[]>();

  /** `probes` are those that were asked while the members and their links were made. */
  constructor(origin: string, input: PlanInput, links: Links, probes: readonly Probe[], knowledge: Knowledge) {
    this.origin = origin;
    this.wanted = input.wanted;
    this.links = links;
    this.unwanted = new UnwantedObjects(input.owner.setId, this.wanted);
    this.#options = input.options;
    this.#validity = new Validity({ ...noReads(), probes: [...UNRECORDED, ...probes] }, withoutFields(knowledge));
    this.#members = [...links.ordered];
    this.#positions = new Uint32Array(this.#members.length);
    for (const [position, { index }] of this.#members.entries()) this.#positions[index] = position;
  }

  appliesTo(knowledge: Knowledge, options: Context["options"]): boolean {
    const hasSameCallbacks = CALLBACKS.every((name) => areSame<unknown>(this.#options[name], options[name]));
    return hasSameCallbacks && this.#validity.holds(withoutFields(knowledge));
  }

  callsOf<T extends object>(query: MemberQuery<T>, phase: number): MemberCalls<T> {
    const byPhase = this.#calls.get(query) ?? [];
    this.#calls.set(query, byPhase);
    return (byPhase[phase] ??= new MemberCalls<object>(query, this.#members.length)) as MemberCalls<T>;
  }

  /** The members with the live objects of this store. */
  positionsIn(store: Store, context: Context): Positions {
    const identityAt = (position: number): Member => this.#members[position] as Member;
    return {
      identityAt,
      at: (position) => {
        const [member, stored] = [identityAt(position), store.get(identityAt(position))];
        return stored === member.stored ? member : (this.#members[position] = withStored(member, stored, context));
      },
      positionOf: (identity) => this.#positions[this.wanted.get(identity)?.index ?? -1],
    };
  }

  /** A member holds its live object, so whoever gets a member has read that object. */
  wantedAt({ at }: Positions, recorder: Recorder): Wanted {
    const current = ({ index }: Member): Member => at(this.#positions[index] as number);
    const { get, ofKind, values } = this.wanted;
    return {
      ...this.wanted,
      get: (identity) => {
        const member = get(identity);
        if (member !== undefined) recorder.object(member);
        return member && current(member);
      },
      ofKind: (groupKind, namespace) => {
        recorder.probe(listProbe(groupKind, namespace));
        return ofKind(groupKind, namespace).map(current);
      },
      values: () => {
        recorder.probe(storedProbe(values()));
        return values().map(current);
      },
    };
  }
}

function storedProbe(members: readonly Member[]): Probe {
  return { key: "members", ask: ({ store }) => members.map((member) => store.get(member)) };
}

function withoutFields(knowledge: Knowledge): Answerer {
  return { knowledge, field: () => undefined };
}
