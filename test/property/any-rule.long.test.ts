// `replan` equals `plan` for any rule, and not only for those that kubeplan has. REPLAN_RUNS makes a longer run.
import { left } from "fp-ts/lib/Either.js";
import { snapshot } from "kubeplan";
import { expect, test } from "vitest";
import { canonical } from "../../src/model/json/json.js";
import { kindsOfDefinition } from "../../src/model/kinds/custom.js";
import { identityOf } from "../../src/model/ref.js";
import { checkInput } from "../../src/plan/input/check.js";
import { planPass } from "../../src/plan/plan.js";
import { Memo } from "../../src/plan/replan/memo.js";
import { Coverage } from "../../src/snapshot/coverage.js";
import { dryRunKey } from "../../src/snapshot/dry-runs.js";
import { Interests } from "../../src/snapshot/interests.js";
import { knowledgeOf } from "../../src/snapshot/snapshot.js";
import { rightOf } from "../support/planning.js";
import { DRY_RUN, phasesWith, READS, ruleSpecs, type RuleSpec } from "./any-rule/rules.js";
import { IDENTITIES, installedWorld, WIDGET, WIDGET_CRD } from "./any-rule/world.js";
import fc from "fast-check";

const { desired, objects, dropped, owner, now: start } = await installedWorld();
const installed = knowledgeOf(rightOf(snapshot(objects)));
const originals = IDENTITIES.map((identity) => installed.store.get(identity) ?? dropped);
const SET = "applyset.kubernetes.io/part-of";
const setback = {
  problem: { code: "refused", target: { apiVersion: "v1", kind: "Pod", name: "p" }, cause: "", remedy: "" },
};

let version = 1000;
const changed = (object: any, metadata: object = {}) => ({
  ...object,
  metadata: { ...object.metadata, ...metadata, resourceVersion: String(++version) },
});
const knowing = (state: any, more: object) => ({ ...state, knowledge: { ...state.knowledge, ...more } });
const storing = (state: any, about: any, object: any) =>
  knowing(state, { store: state.knowledge.store.with([[identityOf(about), object]]) });
const toggling = (object: any) => (state: any) =>
  storing(state, object, state.knowledge.store.get(identityOf(object)) ? undefined : changed(object));
const editing = (metadata: (object: any) => object) => (state: any, object: any) =>
  storing(state, object, changed(object, metadata(object)));
const inPass = (field: string, value: unknown) => (state: any) => ({
  ...state,
  pass: { ...state.pass, [field]: state.pass[field] ? undefined : value },
});

/** Everything that can differ between two plans of one spec. `object` is one of the world's, as it was installed. */
const CHANGES: Record<string, (state: any, object: any, earlier: any) => any> = {
  touch: editing(() => ({})),
  label: editing(({ metadata }) => ({ labels: { ...metadata.labels, tier: "x" } })),
  "inherit the set's label": editing(() => ({ labels: { [SET]: dropped.metadata.labels![SET] } })),
  "lose managedFields": editing(() => ({ managedFields: [] })),
  delete: (state, object) => storing(state, object, undefined),
  "edit a stamp's source": (state) => storing(state, originals[7], { ...changed(originals[7]), data: {} }),
  "touch the owner": (state) => storing(state, owner, changed(owner)),
  "lose the records": (state) => storing(state, owner, changed(owner, { annotations: {} })),
  "define a kind": toggling(WIDGET_CRD),
  "discover a kind": (state) => knowing(state, { kinds: kindsOfDefinition(WIDGET_CRD) }),
  "discover no kind": (state) => knowing(state, { discovered: [{ group: "x.test", kind: "Widget" }] }),
  "store a custom resource": toggling(WIDGET),
  forbid: (state, { apiVersion, kind }) =>
    knowing(state, {
      coverage: new Coverage("everything", [{ scope: { apiVersion, kind }, forbidden: true, message: "" }]),
    }),
  "know only what is held": (state) => knowing(state, { coverage: new Coverage([], []) }),
  verbatim: (state) => knowing(state, { verbatim: !state.knowledge.verbatim }),
  watch: (state) => knowing(state, { interests: state.knowledge.interests ? undefined : new Interests() }),
  "allow dry runs": (state) => knowing(state, { dryRuns: new Map() }),
  "answer a dry run": (state) => knowing(state, { dryRuns: new Map([[dryRunKey(DRY_RUN), left(setback)]]) }),
  relist: (state) => knowing(state, { store: knowledgeOf(rightOf(snapshot(state.knowledge.store.all()))).store }),
  wait: (state) => ({ ...state, now: state.now + 1000 }),
  fail: inPass("failures", new Map([["create:Pod/p", setback]])),
  send: inPass("sent", new Map([["create:Pod/p", "stored"]])),
  "go back": (_, __, earlier) => earlier,
  nothing: (state) => state,
};

const changes = fc.array(fc.tuple(fc.constantFrom(...Object.keys(CHANGES), "touch", "delete", "go back"), fc.nat(99)), {
  minLength: 4,
  maxLength: 10,
});

/** All that a runner or a controller takes from a plan. */
function shown(planned: any) {
  if (planned._tag === "Left") return planned;
  const { plan, unready, dryRuns, observed, questions, members } = planned.right;
  const distinct = (items: any[]) => [...new Set(items.map(canonical))].toSorted();
  return {
    plan,
    unready: unready(),
    dryRuns: distinct(dryRuns),
    observed: distinct(observed.map(({ scope }: any) => scope)),
    questions: distinct(questions.filter((each: any) => !members.has(each))),
  };
}

/** Returns how often the last plan was returned as it was. */
function play(specs: readonly RuleSpec[], history: readonly (readonly [string, number])[]): number {
  const [memo, phases] = [new Memo(), phasesWith(specs)];
  const states = [{ knowledge: installed, now: Date.parse(start), pass: {} }];
  let [last, reused] = [undefined as unknown, 0];
  for (const [change, choice] of [["nothing", 0] as const, ...history]) {
    const state = CHANGES[change]!(states.at(-1), originals[choice % originals.length], states[choice % states.length]);
    states.push(state);
    const [input, pass] = [rightOf(checkInput(desired, { now: state.now })), { ...state.pass, canRead: false, phases }];
    const actual = shown(memo.plan(state.knowledge, input, pass));
    expect(actual, change).toEqual(shown(planPass(state.knowledge, input, pass)));
    reused += Number(actual.plan === last);
    last = actual.plan;
  }
  return reused;
}

test("replan equals plan with any rules added, whatever changes in between", () => {
  let reused = 0;
  const property = fc.property(fc.array(ruleSpecs, { minLength: 1, maxLength: 4 }), changes, (specs, history) => {
    reused += play(specs, history);
  });
  fc.assert(property, { numRuns: Number(process.env.REPLAN_RUNS ?? 200), seed: 1 });
  expect(reused).toBeGreaterThan(50);
});

test.for(Object.keys(READS))("replan equals plan after each change, for a rule that reads: %s", (how) => {
  // Each of these is tried on a member, on one that was dropped, and on somebody else's object.
  const ofOneObject = ["label", "inherit the set's label", "delete"];
  for (const choice of [0, 5, 6]) {
    const tried = choice === 0 ? Object.keys(CHANGES) : ofOneObject;
    const thereAndBack = tried.flatMap((change) => [[change, choice] as const, ["go back", 0] as const]);
    for (const shape of ["member", "set"] as const)
      play([{ shape, phase: 3, only: null, reads: [[how, IDENTITIES[choice]!]], says: "note" }], thereAndBack);
  }
});

test("a reused call still names what it asked about, so that a controller keeps watching that", () => {
  play(
    [{ shape: "member", phase: 3, only: 0, reads: [["find", IDENTITIES[5]!]], says: "note" }],
    [
      ["watch", 0],
      ["delete", 4],
    ],
  );
});
