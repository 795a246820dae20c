// Each tuned path gives what the plain one gives.
import fc from "fast-check";
import { objectsOf, plan } from "kubeplan";
import { right as ok } from "fp-ts/lib/Either.js";
import { expect, test } from "vitest";
import { immutableChanges, previewApply, previewValues } from "../../src/apiserver/index.js";
import { applyEntry, entriesOf, fieldsOfEntry } from "../../src/diff/managers.js";
import { builtinKind } from "../../src/model/kinds/builtin.js";
import { identityOf, identityOfRef, sameIdentity } from "../../src/model/ref.js";
import { addressOfRef } from "../../src/plan/tasks/steps.js";
import { newTask, sortById, sortTasks } from "../../src/plan/tasks/task.js";
import { arrange, recipes } from "./situations.js";
import { right } from "./subject.js";

const values = ({ metadata: { managedFields: _, ...metadata }, ...rest }: any) => ({ ...rest, metadata });

test("previewValues gives the values of previewApply, or declines", async () => {
  const counts = { given: 0, declined: 0 };
  for (const recipe of fc.sample(recipes, { seed: 1, numRuns: 150 })) {
    const { seen, desired, options } = await arrange(recipe);
    for (const step of right(plan(seen, desired, options)).steps) {
      const kind = builtinKind(step.target.apiVersion, step.target.kind);
      const live = objectsOf(seen).find((each) => sameIdentity(identityOf(each), identityOfRef(step.target)));
      if (step.action !== "update" || kind === undefined || live === undefined) continue;
      const quick = previewValues(
        live,
        fieldsOfEntry(applyEntry(entriesOf(live), desired.manager)),
        step.body as any,
        kind,
      );
      const plain = previewApply(live, step.body, kind, desired.manager);
      counts[quick ? "given" : "declined"]++;
      if (quick)
        expect([values(quick.next), quick.immutable]).toEqual([values(plain), immutableChanges(live, plain, kind)]);
    }
  }
  expect(Math.min(counts.given, counts.declined)).toBeGreaterThan(5);
});

test("sortTasks gives the order of the ids", () => {
  const word = fc.stringMatching(/^[a-c.-]{1,3}$/);
  const task = fc
    .tuple(
      fc.constantFrom("write", "delete", "keep", "wait"),
      fc.constantFrom("v1", "a/v1", "a/v2", "a.b/v1"),
      fc.constantFrom("Role", "RoleBinding"),
      word,
      word,
    )
    .map(([purpose, apiVersion, kind, namespace, name]) =>
      newTask(purpose, addressOfRef({ apiVersion, kind, namespace, name }), ok([])),
    );
  const ids = (tasks: readonly { id: string }[]) => tasks.map(({ id }) => id);
  fc.assert(
    fc.property(
      fc.array(task, { minLength: 300, maxLength: 400 }),
      (tasks) => void expect(ids(sortTasks(tasks))).toEqual(ids(sortById(tasks))),
    ),
    { seed: 1, numRuns: 10 },
  );
});
