// How a view tells a cache what was read through it.
import { isTerminating } from "../model/object.js";
import { formatSelector, keyOf, type GroupKind, type Identity } from "../model/ref.js";
import type { Question } from "./coverage.js";
import type { Knowledge } from "./snapshot.js";

/** A question about more than one object, which can be put to any snapshot. Equal keys mean equal questions. */
export interface Probe<Answer = unknown> {
  readonly key: string;
  /** Set if only a change to an object of this kind can change the answer. */
  readonly kind?: string;
  readonly ask: (knowledge: Knowledge) => Answer;
}

export interface Recorder {
  object(identity: Identity): void;
  probe(probe: Probe): void;
  /** The reader has asked for a read or a dry run, or has looked at what others asked. It must run in each plan. */
  unrepeatable(): void;
}

export function listProbe({ group, kind }: GroupKind, namespace = ""): Probe {
  const key = `list ${group} ${kind} ${namespace}`;
  return { key, kind, ask: ({ store }) => store.ofKind({ group, kind }, namespace || undefined) };
}

export function observedProbe({ group, kind }: GroupKind): Probe {
  const ask: Probe["ask"] = ({ store }) => {
    const observed = store.observed({ group, kind });
    return [observed?.apiVersion, observed?.namespaced];
  };
  return { key: `observed ${group} ${kind}`, kind, ask };
}

export function labelledProbe(setId: string): Probe {
  return { key: `labelled ${setId}`, ask: ({ store }) => store.labelled(setId) };
}

export function knowledgeProbe(field: Exclude<keyof Knowledge, "store">): Probe {
  return { key: field, ask: (knowledge) => knowledge[field] };
}

/** `shown` is what the reader makes of the stubs, so that it is not called again for a change that means nothing to it. */
export function indexProbe(question: Question, shown: "stubs" | "presence"): Probe {
  const ask: Probe["ask"] = ({ index }) => {
    const stubs = index?.answer(question);
    return shown === "stubs" ? stubs : stubs?.map(isTerminating);
  };
  return { key: `indexed ${shown} ${keyOf(question)} ${formatSelector(question.matchLabels ?? {})}`, ask };
}
