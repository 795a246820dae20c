import { isTerminating } from "../../model/object.js";
import { sameIdentity } from "../../model/ref.js";
import { withDeadline } from "../input/deadline.js";
import type { Guard } from "../rules/facts.js";
import { creates } from "../tasks/task.js";

/** The server refuses a create in a namespace that is being deleted. One that we want is created again first. */
export const terminatingNamespace: Guard = (facts) => (task) => {
  const { view, wanted, owner } = facts;
  const { namespace: name } = task.target;
  if (name === undefined || !creates(task)) return undefined;
  const namespace = { group: "", kind: "Namespace", namespace: "", name };
  const live = view.held(namespace);
  if (live === undefined || !isTerminating(live)) return undefined;
  if (wanted.has(namespace) || sameIdentity(namespace, owner.identity)) return undefined;
  const remedy = "Create the namespace again once it is gone.";
  const cause = `its namespace ${name} is being deleted`;
  return withDeadline(
    facts,
    { code: "terminating", target: task.target, cause, remedy },
    live.metadata.deletionTimestamp,
  );
};
