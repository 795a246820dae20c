// Kubernetes Events for what a pass has changed, and for problems that the pass before it did not have.
import { shortHash } from "../model/format.js";
import type { ApiObject } from "../model/object.js";
import type { Outcome, Written } from "../model/outcome.js";
import { stateOf } from "../model/problem.js";
import { asMessage } from "../model/redact.js";
import { describe, identityOf, identityOfRef, refOf, sameIdentity } from "../model/ref.js";
import { timestamp } from "../model/time.js";
import { reasonOf, sentenceAbout } from "../plan/owner/conditions.js";
import { listed } from "../plan/tasks/problems.js";
import { exchange } from "../run/exchange.js";
import { now, type Machine } from "../run/machine.js";
import { plainRequest } from "../run/requests.js";

interface Notice {
  readonly type: "Normal" | "Warning";
  readonly reason: string;
  readonly message: string;
}

const MAX_PER_PASS = 5;
const VERBS: Partial<Record<Written["action"], string>> = {
  create: "Created",
  update: "Updated",
  patch: "Updated",
  delete: "Deleted",
};

function problemsOf(outcome: Outcome | undefined): Notice[] {
  const errors = outcome?.state === "invalid" ? outcome.errors : [];
  return [
    ...errors.map(({ object, field, cause }): Notice => ({
      type: "Warning",
      reason: "InvalidSpec",
      message: [object, field, cause].filter(Boolean).join(": "),
    })),
    ...(outcome?.problems ?? [])
      .filter(({ code }) => code !== "owner-changed")
      .map((problem): Notice => ({
        type: stateOf(problem) === "waiting" ? "Normal" : "Warning",
        reason: reasonOf(problem),
        message: sentenceAbout(problem.target, problem.cause),
      })),
  ];
}

function changesOf({ writes }: Outcome, owner: ApiObject): Notice[] {
  const members = writes.filter(({ target }) => !sameIdentity(identityOfRef(target), identityOf(owner)));
  return [...new Set(Object.values(VERBS))].flatMap((reason) => {
    const names = new Set(
      members.filter(({ action }) => VERBS[action] === reason).map(({ target }) => describe(target)),
    );
    return names.size === 0 ? [] : { type: "Normal", reason, message: `${reason} ${listed([...names])}.` };
  });
}

/** An Event's name follows from its text, so a repeat only moves its last time, whichever replica sends it. */
export function* recording(owner: ApiObject, outcome: Outcome, previous: Outcome | undefined): Machine<void> {
  const told = new Set(problemsOf(previous).map(({ message }) => message));
  const notices = [
    ...problemsOf(outcome)
      .filter(({ message }) => !told.has(message))
      .slice(0, MAX_PER_PASS),
    ...changesOf(outcome, owner),
  ];
  const { name, namespace = "default", uid } = owner.metadata;
  for (const notice of notices) {
    const lastTimestamp = timestamp(new Date(yield* now()).getTime());
    const metadata = { namespace, name: `${name.slice(0, 200)}.${shortHash(`${uid} ${notice.message}`).slice(0, 16)}` };
    const repeat = { apiVersion: "v1", kind: "Event", metadata, lastTimestamp };
    const about = {
      involvedObject: { ...refOf(owner), uid },
      source: { component: "kubeplan" },
      firstTimestamp: lastTimestamp,
      count: 1,
    };
    const { status } = yield* exchange(
      plainRequest("POST", { ...repeat, ...about, ...notice, message: asMessage(notice.message) }, "events"),
    );
    if (status === 409) yield* exchange(plainRequest("PATCH", repeat, "events"));
  }
}
