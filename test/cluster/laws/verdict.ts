// Shows a finished history to the oracles. Watches of different kinds overtake each other, so only then is the order known.
import type { ApiObject } from "kubeplan";
import type { StoredChange } from "../../../src/testing/cluster/types.js";
import { keyOfObject, removed, uidOf } from "../../../src/testing/laws/harm/objects.js";
import { Witness, type Setting } from "../../../src/testing/laws/harm/witness.js";
import { storyOf } from "../../../src/testing/laws/story.js";
import { CLEAR_SIGHT } from "../../../src/testing/laws/harm/scene.js";
import type { Journal } from "./journal.js";
import { Mirror, revisionOf } from "./mirror.js";

/** Whether a story is the whole transcript, with every change that a watch showed. */
const TELLS_ALL = process.env.REAL_TRANSCRIPT !== undefined;

export interface Verdict {
  /** The first harm. */
  broken?: { readonly law: string; readonly harm: string; readonly story: string };
  /** How many changes the oracles saw, by who made them. */
  readonly changes: Record<"us" | "others" | "controller", number>;
}

export function judge(
  journal: Journal,
  shared: readonly ApiObject[],
  setting: Pick<Setting, "options" | "render">,
): Verdict {
  const verdict: Verdict = { changes: { us: 0, others: 0, controller: 0 } };
  const transcript: string[] = [];
  const report: Setting["report"] = (law, harm) => {
    verdict.broken ??= {
      law,
      harm,
      story: (TELLS_ALL ? transcript : storyOf(transcript)).join("\n"),
    };
  };
  const mirror = new Mirror(shared);
  const witness = new Witness({ ...setting, cluster: mirror.cluster, report });
  /** Our write that began each deletion, by uid and for a Namespace by name. */
  const deletions = new Map<string | undefined, string | undefined>();
  const causeOf = ({ object: { metadata } }: StoredChange): string | undefined =>
    [...(metadata.ownerReferences ?? []).map(({ uid }) => uid), metadata.namespace]
      .map((id) => deletions.get(id))
      .find(Boolean);

  const events = journal.events.map((event) => ({ revision: revisionOf(event.object), event }));
  // The sort is stable, so a mark follows the change that has its revision.
  for (const entry of [...events, ...journal.marks].toSorted((a, b) => a.revision - b.revision)) {
    if ("what" in entry) {
      mirror.moveClock(entry.atMs);
      if (typeof entry.what === "string") transcript.push(entry.what);
      else entry.what(witness, mirror.cluster);
      continue;
    }
    const change = mirror.show(entry.event);
    const { object } = change;
    const { by = "controller", write: sent, isBlind } = journal.authorOf(change, entry.revision) ?? {};
    const write = by === "controller" ? causeOf(change) : sent;
    if (object.kind === "Namespace" && change.before === undefined) deletions.delete(object.metadata.name);
    if (removed(change)) deletions.set(object.kind === "Namespace" ? object.metadata.name : uidOf(object), write);
    if (isBlind !== undefined) witness.sight = { ...CLEAR_SIGHT, isBlind, isMisled: isBlind };
    if (TELLS_ALL)
      transcript.push(
        `      [${entry.revision} ${by}] ${entry.event.type} ${keyOfObject(object)}${removed(change) ? " (deleted)" : ""} ${JSON.stringify(object.status)?.slice(0, 200) ?? ""}`,
      );
    verdict.changes[by]++;
    witness.saw([{ ...change, key: keyOfObject(object), by, write }]);
  }
  return verdict;
}
