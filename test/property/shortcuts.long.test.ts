// Each tuned path gives what the plain one gives.
import fc from "fast-check";
import { right as ok } from "fp-ts/lib/Either.js";
import { objectsOf, plan } from "kubeplan";
import { expect, test } from "vitest";
import { immutableChanges, previewApply, previewValues } from "../../src/apiserver/index.js";
import { applyEntry, entriesOf, fieldsOfEntry } from "../../src/diff/managers.js";
import { builtinKind } from "../../src/model/kinds/builtin.js";
import { identityOf, identityOfRef, sameIdentity } from "../../src/model/ref.js";
import { inputFor } from "../../src/plan/derive/wanted.js";
import { checkInput } from "../../src/plan/input/check.js";
import { contextFor } from "../../src/plan/input/context.js";
import { isOnlyNamed } from "../../src/plan/input/member.js";
import type { Reference } from "../../src/plan/references/reference.js";
import { referencesOf } from "../../src/plan/references/references.js";
import { findLinks, neighboursAmong } from "../../src/plan/references/wanted.js";
import { addressOfRef } from "../../src/plan/tasks/steps.js";
import { newTask, sortById, sortTasks } from "../../src/plan/tasks/task.js";
import { knowledgeOf } from "../../src/snapshot/snapshot.js";
import { View } from "../../src/snapshot/view.js";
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

test("the references that are found late, and the required ones, are those that `referencesOf` finds", async () => {
  let required = 0;
  for (const recipe of fc.sample(recipes, { seed: 1, numRuns: 150 })) {
    const { seen, desired, options } = await arrange(recipe);
    const checked = right(checkInput({ ...desired, stamps: undefined }, options));
    const input = inputFor(checked, contextFor(new View(knowledgeOf(seen), checked.definitions), checked));
    const [links, neighbours] = [findLinks(input), neighboursAmong(input.wanted)];
    const mattering = (all: readonly Reference[]) => all.filter(({ relation }) => relation.whenAbsent !== "ignore");
    for (const member of input.wanted.values().filter((each) => !isOnlyNamed(each))) {
      const plain = right(referencesOf(member.manifest, member.type, neighbours, input));
      expect(mattering(links.requiredBy(member))).toEqual(mattering(plain));
      expect(links.referencesOf(member)).toEqual(plain);
      required += mattering(plain).length;
    }
  }
  expect(required).toBeGreaterThan(10);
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
