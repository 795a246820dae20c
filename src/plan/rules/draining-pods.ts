// A Deployment stops counting an old pod as soon as that pod is told to stop. Before Kubernetes 1.35, only a list of the
// pods shows when they are gone, and with them the last users of what `olderPods` has recorded.
import { right } from "fp-ts/lib/Either.js";
import { NONE } from "../../model/json/json.js";
import { groupBy } from "../../model/order.js";
import { keyOf, parseKey } from "../../model/ref.js";
import { remember, type Recording } from "../tasks/recording.js";
import { combine, edge, result } from "../tasks/result.js";
import { addressOf, waitForPodsStep } from "../tasks/steps.js";
import { byTarget, creates, deletes as deletesObject, newTask } from "../tasks/task.js";
import type { SetRule } from "./facts.js";
import { selectorOf } from "./workloads.js";

export const drainingPods: SetRule = (facts) => {
  const { owner, wanted, earlier } = facts;
  if (owner.records.stillUsed.length === 0) return result();
  const deletes = byTarget(earlier.tasks.filter((task) => deletesObject(task) && !creates(task)));
  const uses = owner.records.stillUsed.flatMap((use) => {
    const [workload, used] = use.map(parseKey);
    const [member, deleting] = [
      workload?.kind === "Deployment" ? wanted.get(workload) : undefined,
      used && deletes.get(used),
    ];
    return member === undefined || deleting === undefined ? NONE : { use, member, deleting };
  });
  return combine(
    [...groupBy(uses, ({ use }) => use[0]).values()].map((all) => {
      const [{ member }] = all;
      const address = { ...addressOf(member, member.type), key: `${keyOf(member)}/pods` };
      const step = waitForPodsStep(
        address,
        "drained",
        selectorOf(member.manifest),
        "its older pods need what they name until they stop",
      );
      const wait = newTask("wait", address, right([step]));
      const stillUsed = all.map(({ use }) => use);
      const recording: Recording = ({ goesAhead }) =>
        all.every(({ deleting }) => goesAhead(deleting)) ? { before: { stillUsed } } : remember({ stillUsed });
      return result({
        tasks: [wait],
        edges: all.flatMap(({ deleting }) => edge(deleting, wait, "hard")),
        records: [recording],
      });
    }),
  );
};
