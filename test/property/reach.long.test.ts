// A law says nothing about code that its inputs never reach.
import fc from "fast-check";
import { plan, type Outcome, type Plan, type Send, type Step } from "kubeplan";
import { run } from "kubeplan/run";
import { desiredBy } from "kubeplan/testing";
import { expect, test, vi } from "vitest";
import { HOLDS, NOTES } from "../../src/model/problem.js";
import * as relations from "../../src/plan/references/reference.js";
import type * as references from "../../src/plan/references/references.js";
import { arrange, recipes } from "./situations.js";
import { right } from "./subject.js";

const followed = vi.hoisted(() => new Set<unknown>());

vi.mock("../../src/plan/references/references.js", async (original) => {
  const real = await original<typeof references>();
  const referencesOf: typeof real.referencesOf = (...given) => {
    const found = real.referencesOf(...given);
    for (const { relation } of found._tag === "Right" ? found.right : []) followed.add(relation);
    return found;
  };
  const inferredReferences: typeof real.inferredReferences = (...given) => {
    const found = real.inferredReferences(...given);
    for (const { relation } of found) followed.add(relation);
    return found;
  };
  return { ...real, referencesOf, inferredReferences };
});

// As records, so that the compiler notices a new action or purpose.
const ACTIONS: Record<Step["action"], 1> = {
  confirm: 1,
  create: 1,
  update: 1,
  status: 1,
  patch: 1,
  delete: 1,
  wait: 1,
  verify: 1,
  call: 1,
};
const PURPOSES: Record<Extract<Step, { action: "patch" }>["purpose"], 1> = {
  widen: 1,
  narrow: 1,
  fold: 1,
  clear: 1,
  release: 1,
  contribute: 1,
  record: 1,
};
const WAITS: Record<Extract<Step, { action: "wait" }>["until"], 1> = {
  established: 1,
  ready: 1,
  gone: 1,
  stopped: 1,
};
const RELATIONS = Object.entries(relations).filter(([, each]) => typeof each === "object");

const down: Send = async () => ({ status: 503, body: "" });

/** The released blueprints cannot change, so safety.long.test.ts, database.long.test.ts and the scenarios reach these. */
const REACHED_ELSEWHERE = [
  "write-pending",
  "dependency-failed",
  "unproven",
  "server-warning",
  "stopped",

  "stuck-pod",
  "outdated",
  "ignores-nothing",
  "finalize-skipped",

  "CLASSED",
  "call",
  "call-failed",
  "held",
  "awaiting-turn",
  "paused",
  "finalizing",
  "unsettled",
  "cannot-finalize",
  "cannot-call",
  "record",
  "declined",
  "left-out",
];

test("the arbitraries reach every action, patch purpose, kind of edge and problem code", async () => {
  const missing = new Set([
    ...Object.keys({ ...ACTIONS, ...PURPOSES, ...WAITS, ...HOLDS }),
    ...NOTES,
    ...RELATIONS.map(([name]) => name),
  ]);
  for (const name of REACHED_ELSEWHERE) missing.delete(name);
  const notePlan = ({ steps, blocked, notes }: Plan): void => {
    for (const step of steps) for (const tag of ["action", "purpose", "until"]) missing.delete((step as any)[tag]);
    for (const { code } of [...blocked, ...notes]) missing.delete(code);
  };
  const noteOutcome = ({ problems }: Outcome): void => problems.forEach(({ code }) => missing.delete(code));

  for (const recipe of fc.sample(recipes, { seed: 1, numRuns: 3000, unbiased: true })) {
    const { cluster, seen, desired, outdated, options } = await arrange(recipe);
    const made = right(plan(seen, desired, options));
    notePlan(made);
    if (missing.has("owner-changed")) notePlan(right(plan(seen, desiredBy(outdated), options)));
    if (missing.has("unanswered")) noteOutcome(await run(made, down, options));
    if (missing.has("refused") || missing.has("not-ready")) noteOutcome(await run(made, cluster.send, options));
    for (const [name, relation] of RELATIONS) if (followed.has(relation)) missing.delete(name);
    if (missing.size === 0) break;
  }
  expect([...missing]).toEqual([]);
});
