import { IdentityMap } from "../model/identity-map.js";
import { equal, own } from "../model/json/json.js";
import { hasLabels, type Labels } from "../model/object.js";
import { groupOf, type GroupKind, type Identity, type Scope } from "../model/ref.js";

/** A read that was tried and gave no answer. */
export interface FailedRead {
  readonly scope: Scope;
  readonly forbidden: boolean;
  readonly message: string;
}

/** A question about one object, or about all that carry some labels. An empty `name` or `namespace` means any. */
export type Question = Identity & { readonly matchLabels?: Labels | undefined };

/** A scope that may also ask for labels with any value, as an informer's selector can. */
export type Listed = Scope & { readonly labelKeys?: readonly string[] };

export function selects(scope: Pick<Listed, "matchLabels" | "labelKeys">, labels: Labels | undefined): boolean {
  const { matchLabels = {}, labelKeys = [] } = scope;
  return hasLabels(labels, matchLabels) && labelKeys.every((key) => own(labels, key) !== undefined);
}

type Entry<T> = readonly [Listed, T];

/** Immutable. Additions go into a layer on top, and layers of like size merge, so that few scopes are indexed twice. */
class ScopeIndex<T> {
  readonly #entries: readonly Entry<T>[];
  readonly #byIdentity = new IdentityMap<Entry<T>[]>();
  readonly #below: ScopeIndex<T> | undefined;

  constructor(entries: readonly Entry<T>[], below?: ScopeIndex<T>) {
    this.#entries = entries;
    this.#below = below;
    for (const entry of entries) {
      const identity = questionOf(entry[0]);
      const others = this.#byIdentity.get(identity);
      if (others === undefined) this.#byIdentity.set(identity, [entry]);
      else others.push(entry);
    }
  }

  get isEmpty(): boolean {
    return this.#entries.length === 0;
  }

  with(entries: readonly Entry<T>[]): ScopeIndex<T> {
    if (entries.length === 0) return this;
    if (entries.length < this.#entries.length) return new ScopeIndex(entries, this);
    const merged = [...this.#entries, ...entries];
    return this.#below?.with(merged) ?? new ScopeIndex(merged);
  }

  /** The value of a scope that covers everything that the question asks about. */
  covering({ group, kind, namespace, name, matchLabels }: Question): T | undefined {
    const fits = (scope: Listed): boolean => selects(scope, matchLabels);
    return (
      this.#find({ group, kind, namespace, name }, fits) ??
      this.#find({ group, kind, namespace, name: "" }, fits) ??
      this.#find({ group, kind, namespace: "", name: "" }, fits) ??
      this.#find({ group, kind, namespace: "", name }, fits)
    );
  }

  exactly(question: Question, keys: readonly string[] = []): T | undefined {
    return this.#find(
      question,
      ({ matchLabels = {}, labelKeys = [] }) =>
        equal(matchLabels, question.matchLabels ?? {}) && equal(labelKeys, keys),
    );
  }

  #find(identity: Identity, fits: (scope: Listed) => boolean): T | undefined {
    const earlier = this.#below === undefined ? undefined : this.#below.#find(identity, fits);
    return earlier ?? this.#byIdentity.get(identity)?.find(([scope]) => fits(scope))?.[1];
  }
}

/** What was read to make a snapshot, and so where finding nothing means that nothing is there. */
export class Coverage {
  #listed: ScopeIndex<true> | "everything";
  #failed: ScopeIndex<FailedRead>;

  constructor(listed: readonly Listed[] | "everything", failed: readonly FailedRead[]) {
    this.#listed = listed === "everything" ? listed : new ScopeIndex(listed.map((scope) => [scope, true]));
    this.#failed = new ScopeIndex(failed.map((failure) => [failure.scope, failure]));
  }

  get isComplete(): boolean {
    return this.#listed === "everything";
  }

  get coversEverything(): boolean {
    return this.#listed === "everything" && this.#failed.isEmpty;
  }

  covers(question: Question): boolean {
    if (this.#listed !== "everything") return this.#listed.covering(question) !== undefined;
    return this.#failed.isEmpty || this.#failed.covering(question) === undefined;
  }

  /** Whether this very scope was listed before. */
  includes(scope: Listed): boolean {
    return this.#listed === "everything" || this.#listed.exactly(questionOf(scope), scope.labelKeys) !== undefined;
  }

  /** Why the question stays open, if a read that would have answered it failed. */
  failure(question: Question): FailedRead | undefined {
    return this.#failed.exactly(question) ?? this.#failed.covering(question);
  }

  with(listed: readonly Listed[], failed: readonly FailedRead[] = []): Coverage {
    if (failed.length === 0 && (listed.length === 0 || this.#listed === "everything")) return this;
    const next = new Coverage("everything", []);
    if (this.#listed !== "everything") next.#listed = this.#listed.with(listed.map((scope) => [scope, true]));
    next.#failed = this.#failed.with(failed.map((failure) => [failure.scope, failure]));
    return next;
  }
}

export function questionOf({ apiVersion, kind, namespace = "", name = "", matchLabels }: Scope): Question {
  return { group: groupOf(apiVersion), kind, namespace, name, matchLabels };
}

/** What discovery said about a kind. Without a `failure`, a kind that has no definition is not served. */
export interface Discovered extends GroupKind {
  readonly version?: string | undefined;
  readonly failure?: string;
}
