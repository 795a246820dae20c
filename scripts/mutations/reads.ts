// Each of these stops `replan` from recording one kind of read.
import { edit, type Mutation, type Mutations } from "../mutation.js";

const unrecorded = (file: string, from: string, to = ""): Mutation =>
  edit(file, from, to, ["any-rule.long.test", "replan equals plan"]);

export const MUTATIONS: Mutations = {
  "read-object": unrecorded("snapshot/view.ts", "this.#recorder?.object(identity);"),
  "read-list": unrecorded("snapshot/view.ts", "this.#recorder?.probe(listProbe(groupKind, namespace));"),
  "read-labelled": unrecorded("snapshot/recorder.ts", "store.labelled(setId)", "0"),
  "read-coverage": unrecorded("snapshot/view.ts", 'this.#recorder?.probe(knowledgeProbe("coverage"));'),
  "read-dry-runs": unrecorded("snapshot/view.ts", 'this.#recorder?.probe(knowledgeProbe("dryRuns"));'),
  "read-unanswered": unrecorded("plan/replan/reads.ts", "this.#reads.isReusable = false;"),
  "read-questions": unrecorded("plan/replan/cached-evaluation.ts", "facts.view.askAgain(calls.questions());"),
  "read-observed-kind": unrecorded("snapshot/catalog.ts", "this.#recorder?.probe(observedProbe(groupKind));"),
  "read-definitions": unrecorded("plan/replan/member-cache.ts", "listProbe(CRD),"),
  "read-discovered-kinds": unrecorded("plan/replan/member-cache.ts", 'knowledgeProbe("kinds"),'),
  "read-discovery": unrecorded("plan/replan/member-cache.ts", 'knowledgeProbe("discovered"),'),
  "read-verbatim": unrecorded("plan/replan/member-cache.ts", 'knowledgeProbe("verbatim"),'),
  "read-own-object": unrecorded("plan/replan/member-calls.ts", "!== this.#stored[position]", "=== null"),
  "read-own-task": unrecorded("plan/replan/member-calls.ts", "if (own !== undefined)", "if (false)"),
  "read-member": unrecorded("plan/replan/member-cache.ts", "recorder.object(member);", ";"),
  "read-members-of-kind": unrecorded("plan/replan/member-cache.ts", "recorder.probe(listProbe(groupKind, namespace));"),
  "read-all-members": unrecorded("plan/replan/member-cache.ts", "recorder.probe(storedProbe(values()));"),
  "read-unwanted": unrecorded("plan/replan/cached-evaluation.ts", "this.recorder.probe(probe);"),
  "read-no-task": unrecorded("plan/replan/reads.ts", "this.#reads.withoutTask.push(identity);", ";"),
  "read-task": unrecorded(
    "plan/replan/reads.ts",
    "if (identity === undefined) this.#reads.isReusable = false;",
    "if (identity === undefined);",
  ),
  "read-through-closure": unrecorded("plan/replan/cached-evaluation.ts", " || !isCacheable(query)"),
  "read-field": unrecorded("plan/replan/reads.ts", "recorder.field(prefix + key);", ";"),
  "read-owner-field": unrecorded("plan/replan/reads.ts", "key target kind", "records key target kind"),
  "read-set-rule-field": unrecorded("plan/replan/idle-plan.ts", "name in circumstances", "false"),
};
