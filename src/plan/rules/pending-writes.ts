// A write that timed out may still land. Until it cannot, the owner must not forget where to look for it.
import { anyHasUndo } from "../../model/calls.js";
import { IdentityMap } from "../../model/identity-map.js";
import { identityOfRef, keyOf, type Identity } from "../../model/ref.js";
import { timestamp } from "../../model/time.js";
import { internalName } from "../input/finalize.js";
import { inventoryCovering } from "../input/owner.js";
import { result } from "../tasks/result.js";
import { stepId } from "../tasks/step-id.js";
import { creates } from "../tasks/task.js";
import type { Facts, SetRule } from "./facts.js";

/** Twice the time after which an API server gives up on a request. */
const PENDING_MS = 120_000;

export const pendingWrites: SetRule = (facts) => {
  const { sent, owner, view } = facts;
  if (sent.size === 0 && owner.records.pending.length === 0) return result();
  const tasks = facts.earlier.tasks.filter(({ purpose }) => purpose === "write" || purpose === "contribute");
  // A late write to a member that exists changes nothing that the next pass would not see.
  const timedOut = (sent.size === 0 ? [] : tasks).filter(
    (task) => (creates(task) || task.live === undefined) && task.steps.some(({ id }) => sent.get(id) === "timed-out"),
  );
  const fresh = timedOut.map((task) => ({
    target: task.target,
    resourceVersion: view.held(identityOfRef(task.target))?.metadata.resourceVersion ?? "",
    until: timestamp((facts.now ?? 0) + PENDING_MS),
  }));
  const earlier = owner.records.pending.filter(({ target, resourceVersion, until }) => {
    if (facts.now !== undefined && !(facts.now <= Date.parse(until))) return false;
    const seen = view.find(identityOfRef(target), target.apiVersion);
    return (
      seen.state !== "present" ||
      seen.object.metadata.resourceVersion === resourceVersion ||
      isShortLived(identityOfRef(target), facts)
    );
  });
  // One that is tried again is reported through its task.
  const retried = earlier.length === 0 ? undefined : IdentityMap.of(tasks, ({ target }) => identityOfRef(target));
  const problems = earlier
    .filter(({ target, resourceVersion }) => {
      const identity = identityOfRef(target);
      return (
        !retried?.has(identity) &&
        (view.held(identity)?.metadata.resourceVersion ?? resourceVersion) === resourceVersion
      );
    })
    .map(({ target, until }) => ({
      id: `pending:${keyOf(identityOfRef(target))}`,
      problem: {
        code: "write-pending" as const,
        target,
        cause: `a write to it got no answer, and the server may carry it out until ${until}`,
        remedy: "Wait. If it does, the next pass undoes it.",
      },
    }));
  const pending = IdentityMap.of([...earlier, ...fresh], ({ target }) => identityOfRef(target));
  const places = pending.values().map(({ target }) => identityOfRef(target));
  const targets = owner.records.targets.filter((each) => pending.has(identityOfRef(each)));
  const throughout = { pending: pending.values(), targets, ...inventoryCovering(places, owner) };
  return result({ problems, records: [{ throughout, finalizer: targets.length > 0 ? "throughout" : undefined }] });
};

/** An anchor that this pass has made only for the last undo goes again at once, and the earlier create could land after that. */
function isShortLived(identity: Identity, facts: Facts): boolean {
  const isWanted = facts.desired.finalize !== undefined || anyHasUndo(facts.derived.calls);
  return (
    !isWanted &&
    identity.name === internalName(facts.owner) &&
    facts.sent.get(stepId("create", { key: keyOf(identity) })) === "stored"
  );
}
