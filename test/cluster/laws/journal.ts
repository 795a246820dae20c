// The record of one history: what watches showed, who sent which write, and what the test did in between.
import type { ApiObject } from "kubeplan";
import type { Reply, Request } from "kubeplan/run";
import type { Cluster } from "kubeplan/testing";
import { isTerminating } from "../../../src/model/object.js";
import type { StoredChange } from "../../../src/testing/cluster/types.js";
import { removed, uidOf } from "../../../src/testing/laws/harm/objects.js";
import type { Happening } from "../../../src/testing/laws/harm/scene.js";
import type { Witness } from "../../../src/testing/laws/harm/witness.js";
import { revisionOf, type WatchEvent } from "./mirror.js";

export interface Author extends Pick<Happening, "by"> {
  readonly write?: string;
  /** See `Scene`. */
  readonly isBlind?: boolean;
}

/** A line of the transcript, or something to tell the witness. It belongs after the change with this revision. */
export interface Mark {
  readonly revision: number;
  readonly atMs: number;
  readonly what: string | ((witness: Witness, cluster: Cluster) => void);
}

export class Journal {
  readonly events: WatchEvent[] = [];
  readonly marks: Mark[] = [];
  /** The latest revision that any reply or event has shown. */
  revision = 0;
  /** By the effect of a write, its author and the revision before it was sent. */
  readonly #authors = new Map<string, { author: Author; since: number }>();
  readonly #shown = new Set<string>();
  /** The effects that no watch has shown yet. */
  readonly awaited = new Set<string>();

  mark(what: Mark["what"], revision = this.revision): void {
    this.marks.push({ revision, atMs: Date.now(), what });
  }

  noteEvent(event: WatchEvent): void {
    const { type, object } = event;
    this.events.push(event);
    this.revision = Math.max(this.revision, revisionOf(object));
    const isGone = type === "DELETED";
    const effects = [revisionOf(object), (isGone || isTerminating(object)) && "deleted", isGone && "gone"];
    for (const effect of effects.filter(Boolean).map((each) => `${uidOf(object)} ${each}`)) {
      this.#shown.add(effect);
      this.awaited.delete(effect);
    }
  }

  /** `since` is what `revision` was when the request was sent. */
  noteReply({ method, path }: Request, { status, body }: Reply, author: Author, since: number): void {
    for (const [, version] of body.matchAll(/"resourceVersion":"(\d+)"/g))
      this.revision = Math.max(this.revision, Number(version));
    if (method === "GET" || status >= 300 || path.includes("dryRun=")) return;
    const effect = effectOf(method, JSON.parse(body));
    if (effect === undefined) return;
    if (!this.#authors.has(effect)) this.#authors.set(effect, { author, since });
    if (!this.#shown.has(effect)) this.awaited.add(effect);
  }

  /** A write that changed nothing returns somebody else's revision, which is not later than its `since`. */
  authorOf(change: StoredChange, revision: number): Author | undefined {
    const effects = [revision, removed(change) && "deleted", change.after === undefined && "gone"];
    return effects
      .map((effect) => this.#authors.get(`${uidOf(change.object)} ${effect}`))
      .find((each) => each !== undefined && each.since < revision)?.author;
  }
}

/** The reply to a delete, or to the removal of the last finalizer, does not have the revision of that change. */
function effectOf(method: string, answer: any): string | undefined {
  if (answer.kind === "Status") return method === "DELETE" ? `${answer.details.uid} deleted` : undefined;
  const object: ApiObject = answer;
  if (method === "DELETE") return `${uidOf(object)} deleted`;
  const { finalizers = [], deletionGracePeriodSeconds } = answer.metadata;
  const isGone = isTerminating(object) && finalizers.length === 0 && deletionGracePeriodSeconds === 0;
  return `${uidOf(object)} ${isGone && object.kind !== "Namespace" ? "gone" : revisionOf(object)}`;
}
