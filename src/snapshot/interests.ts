// Which owners look at which objects, indexed so that an event costs only as much as the owners it concerns.
import { erase, insert, lookup, scan, type SortedMap } from "../model/sorted-map.js";
import type { Question } from "./coverage.js";
import { equal } from "../model/json/json.js";
import { hasLabels, type ApiObject, type Labels } from "../model/object.js";
import { formatGroupKind, identityOf, keyOf, type GroupKind, type Identity } from "../model/ref.js";

interface Subscriber {
  readonly owner: Identity;
  readonly matchLabels: Labels | undefined;
}

/** `filter` is a name, one label as `/key=value`, or empty for any object. No name holds a slash. */
function topic(groupKind: GroupKind, namespace: string, filter: string): string {
  return `${formatGroupKind(groupKind)}/${namespace}/${filter}\n`;
}

function labelFilters(labels: Labels = {}): string[] {
  return Object.entries(labels).map(([key, value]) => `/${key}=${value}`);
}

/** An object that a selector matches has all of its labels, so any one of them finds it. */
function topicOf(question: Question): string {
  return topic(question, question.namespace, question.name || (labelFilters(question.matchLabels)[0] ?? ""));
}

export class Interests {
  readonly #byOwner: SortedMap<readonly Question[]>;
  /** Each subscriber has a key of its own under its topic, so that a topic of many owners is no dearer to change. */
  readonly #byTopic: SortedMap<Subscriber>;

  constructor(byOwner?: SortedMap<readonly Question[]>, byTopic?: SortedMap<Subscriber>) {
    this.#byOwner = byOwner;
    this.#byTopic = byTopic;
  }

  /** Replaces what one owner looks at. */
  with(owner: Identity, questions: readonly Question[]): Interests {
    const key = keyOf(owner);
    const before = lookup(this.#byOwner, key) ?? [];
    if (equal(before, questions)) return this;

    const keyFor = (question: Question, index: number): string => `${topicOf(question)}${key} ${index}`;
    const others = before.reduce((all, question, index) => erase(all, keyFor(question, index)), this.#byTopic);
    return new Interests(
      questions.length === 0 ? erase(this.#byOwner, key) : insert(this.#byOwner, key, questions),
      questions.reduce(
        (all, question, index) => insert(all, keyFor(question, index), { owner, matchLabels: question.matchLabels }),
        others,
      ),
    );
  }

  /** May name an owner more than once. */
  *ownersOf(object: ApiObject): Generator<Identity, undefined> {
    const identity = identityOf(object);
    const { labels } = object.metadata;
    for (const namespace of new Set([identity.namespace, ""]))
      for (const filter of [identity.name, "", ...labelFilters(labels)])
        for (const { value } of scan(this.#byTopic, topic(identity, namespace, filter)))
          if (hasLabels(labels, value.matchLabels ?? {})) yield value.owner;
  }
}
