// A write that timed out may still land. Until it cannot, the owner must not forget where to look for it.
import { IdentityMap } from "../../model/identity-map.js";
import type { PendingWrite } from "../../model/records.js";
import { identityOfRef, keyOf } from "../../model/ref.js";
import { timestamp } from "../../model/time.js";
import type { Context } from "../input/context.js";
import { result, type Result } from "../tasks/result.js";
import { creates, type Task } from "../tasks/task.js";

/** Twice the time after which an API server gives up on a request. */
const PENDING_MS = 120_000;

export interface PendingWrites extends Result {
  readonly pending: readonly PendingWrite[];
}

const NONE_PENDING: PendingWrites = { ...result(), pending: [] };

/** `tasks` are the writes to members and to the targets of contributions. */
export function pendingWrites(tasks: readonly Task[], { sent, owner, view, now }: Context): PendingWrites {
  if (sent.size === 0 && owner.records.pending.length === 0) return NONE_PENDING;
  // A late write to a member that exists changes nothing that the next pass would not see.
  const timedOut = (sent.size === 0 ? [] : tasks).filter(
    (task) => (creates(task) || task.live === undefined) && task.steps.some(({ id }) => sent.get(id) === "timed-out"),
  );
  const fresh = timedOut.map((task) => ({
    target: task.target,
    resourceVersion: view.held(identityOfRef(task.target))?.metadata.resourceVersion ?? "",
    until: timestamp((now ?? 0) + PENDING_MS),
  }));
  const earlier = owner.records.pending.filter(({ target, resourceVersion, until }) => {
    if (now !== undefined && !(now <= Date.parse(until))) return false;
    const seen = view.find(identityOfRef(target), target.apiVersion);
    return seen.state === "present" ? seen.object.metadata.resourceVersion === resourceVersion : true;
  });
  // One that is tried again is reported through its task.
  const retried = earlier.length === 0 ? undefined : IdentityMap.of(tasks, ({ target }) => identityOfRef(target));
  const problems = earlier
    .filter(({ target }) => !retried?.has(identityOfRef(target)))
    .map(({ target, until }) => ({
      id: `pending:${keyOf(identityOfRef(target))}`,
      problem: {
        code: "write-pending" as const,
        target,
        cause: `a write to it got no answer, and the server may carry it out until ${until}`,
        remedy: "Wait. If it does, the next pass undoes it.",
      },
    }));
  const pending = IdentityMap.of([...earlier, ...fresh], ({ target }) => identityOfRef(target)).values();
  return { ...result({ problems }), pending };
}
