import { isTerminating } from "../../model/object.js";
import { sameIdentity } from "../../model/ref.js";
import type { SetRule } from "../rules/facts.js";
import { edge, result, type Edge } from "../tasks/result.js";
import { creates } from "../tasks/task.js";

/** An object is written after those that it refers to. */
export const afterReferences: SetRule = ({ written, referencesOf, writes, owner, view }) => {
  const edges: Edge[] = [];
  for (const task of written) {
    for (const used of referencesOf(task.member)) {
      const writing = writes.get(used);
      // The owner is there before any member.
      if (writing === undefined || sameIdentity(used, owner.identity)) continue;
      const live = used.relation.presenceSuffices && !creates(writing) ? view.held(used) : undefined;
      const type = live !== undefined && !isTerminating(live) ? "order-only" : used.relation.edge;
      for (const each of edge(task, writing, type)) edges.push(each);
    }
  }
  return result({ edges });
};
