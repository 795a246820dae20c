import { IdentityMap } from "./identity-map.js";
import { hasLabels, type Labels } from "./object.js";
import { groupOf, type GroupKind, type Identity, type Scope } from "./ref.js";

/** A read that was tried and gave no answer. */
export interface FailedRead {
  readonly scope: Scope;
  readonly forbidden: boolean;
  readonly message: string;
}

/** A question about one object, or about all that carry some labels. An empty `name` or `namespace` means any. */
type Question = Identity & { readonly matchLabels?: Labels | undefined };

class ScopeIndex<T> {
  readonly #entries = new IdentityMap<{ readonly labels: Labels; readonly value: T }[]>();

  add({ apiVersion, kind, namespace = "", name = "", matchLabels = {} }: Scope, value: T): void {
    const key = { group: groupOf(apiVersion), kind, namespace, name };
    this.#entries.set(key, [...(this.#entries.get(key) ?? []), { labels: matchLabels, value }]);
  }

  /** The value of a scope that takes in everything the question asks about. */
  around({ group, kind, namespace, name, matchLabels }: Question): T | undefined {
    for (const key of [
      { namespace, name },
      { namespace, name: "" },
      { namespace: "", name: "" },
      { namespace: "", name },
    ]) {
      const entry = this.#entries.get({ group, kind, ...key })?.find(({ labels }) => hasLabels(matchLabels, labels));
      if (entry !== undefined) return entry.value;
    }
    return undefined;
  }

  exactly(question: Question): T | undefined {
    const labels = question.matchLabels ?? {};
    return this.#entries
      .get(question)
      ?.find((entry) => hasLabels(labels, entry.labels) && hasLabels(entry.labels, labels))?.value;
  }
}

/** What was read to make a snapshot, and so where finding nothing means that nothing is there. */
export class Coverage {
  readonly #listed: readonly Scope[] | "everything";
  readonly #failed: readonly FailedRead[];
  readonly #listedIndex = new ScopeIndex<true>();
  readonly #failedIndex = new ScopeIndex<FailedRead>();

  constructor(listed: readonly Scope[] | "everything", failed: readonly FailedRead[]) {
    this.#listed = listed;
    this.#failed = failed;
    if (listed !== "everything") for (const scope of listed) this.#listedIndex.add(scope, true);
    for (const failure of failed) this.#failedIndex.add(failure.scope, failure);
  }

  get isComplete(): boolean {
    return this.#listed === "everything";
  }

  covers(question: Question): boolean {
    if (this.#listed !== "everything") return this.#listedIndex.around(question) !== undefined;
    return this.#failed.length === 0 || this.#failedIndex.around(question) === undefined;
  }

  /** Why the question stays open, if a read that would have answered it failed. */
  failure(question: Question): FailedRead | undefined {
    return this.#failedIndex.exactly(question) ?? this.#failedIndex.around(question);
  }

  with(listed: readonly Scope[], failed: readonly FailedRead[] = []): Coverage {
    if (failed.length === 0 && (listed.length === 0 || this.#listed === "everything")) return this;
    const all = this.#listed === "everything" ? this.#listed : [...this.#listed, ...listed];
    return new Coverage(all, [...this.#failed, ...failed]);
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
