// Which owners look at which objects, indexed so that an event costs only as much as the owners it concerns.
import { erase, insert, lookup, type SortedMap } from "../model/sorted-map.js";
import type { Question } from "./coverage.js";
import { equal } from "../model/json/json.js";
import { hasLabels, type ApiObject, type Labels } from "../model/object.js";
import { formatGroupKind, identityOf, keyOf, type GroupKind, type Identity } from "../model/ref.js";

interface Subscriber {
  readonly owner: Identity;
  readonly matchLabels: Labels;
}

interface Subscription {
  readonly questions: readonly Question[];
  readonly subscribers: ReadonlySet<Subscriber>;
}

/** `filter` is a name, one label as `/key=value`, or empty for any object. No name holds a slash. */
function topic(groupKind: GroupKind, namespace: string, filter: string): string {
  return `${formatGroupKind(groupKind)}/${namespace}/${filter}`;
}

function labelFilters(labels: Labels = {}): string[] {
  return Object.entries(labels).map(([key, value]) => `/${key}=${value}`);
}

/** An object that a selector matches has all of its labels, so any one of them finds it. */
function topicOf(question: Question): string {
  return topic(question, question.namespace, question.name || (labelFilters(question.matchLabels)[0] ?? ""));
}

export class Interests {
  readonly #byOwner: SortedMap<Subscription>;
  readonly #byTopic: SortedMap<readonly Subscriber[]>;

  constructor(byOwner?: SortedMap<Subscription>, byTopic?: SortedMap<readonly Subscriber[]>) {
    this.#byOwner = byOwner;
    this.#byTopic = byTopic;
  }

  /** Replaces what one owner looks at. */
  with(owner: Identity, questions: readonly Question[]): Interests {
    const key = keyOf(owner);
    const before = lookup(this.#byOwner, key);
    if (equal(before?.questions ?? [], questions)) return this;

    const topics = new Map<string, Subscriber[]>();
    const othersOn = (name: string): Subscriber[] =>
      (lookup(this.#byTopic, name) ?? []).filter((each) => !before?.subscribers.has(each));
    for (const name of before?.questions.map(topicOf) ?? []) topics.set(name, othersOn(name));
    const subscribers = new Set<Subscriber>();
    for (const question of questions) {
      const [name, subscriber] = [topicOf(question), { owner, matchLabels: question.matchLabels ?? {} }];
      subscribers.add(subscriber);
      topics.set(name, (topics.get(name) ?? othersOn(name)).concat(subscriber));
    }
    return new Interests(
      questions.length === 0 ? erase(this.#byOwner, key) : insert(this.#byOwner, key, { questions, subscribers }),
      [...topics].reduce((map, [key, all]) => (all.length ? insert(map, key, all) : erase(map, key)), this.#byTopic),
    );
  }

  /** May name an owner more than once. */
  ownersOf(object: ApiObject): Identity[] {
    const identity = identityOf(object);
    const { labels } = object.metadata;
    const filters = [identity.name, "", ...labelFilters(labels)];
    return [...new Set([identity.namespace, ""])]
      .flatMap((namespace) =>
        filters.flatMap((filter) => lookup(this.#byTopic, topic(identity, namespace, filter)) ?? []),
      )
      .flatMap(({ owner, matchLabels }) => (hasLabels(labels, matchLabels) ? owner : []));
  }
}
