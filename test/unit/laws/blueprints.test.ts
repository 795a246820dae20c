import fc from "fast-check";
import { blueprints, schedules, type PartName } from "kubeplan/testing";
import { expect, test } from "vitest";

test("histories of blueprints edit the last spec, delete the owner in each way, and bring it back only once it is gone", () => {
  const lives = schedules(blueprints(), ["owner-deleted", "owner-orphaned", "owner-recreated"]);
  const steps = fc
    .sample(lives, { seed: 1, numRuns: 200 })
    .flatMap((life) => life.slice(1).map((round, index) => [life[index]!, round] as const));
  const returns = steps.flatMap(([{ change, recovers }]) =>
    "deletion" in change ? [`${change.deletion} ${recovers}`] : [],
  );
  expect(new Set(returns)).toEqual(new Set(["Background true", "Foreground true", "Orphan true"]));
  const distances = steps.flatMap(([{ change: one }, { change: other }]) => {
    if (!("spec" in one && "spec" in other)) return [];
    const names = Object.keys({ ...one.spec.parts, ...other.spec.parts }) as PartName[];
    return [names.filter((name) => one.spec.parts[name] !== other.spec.parts[name]).length];
  });
  expect(distances.filter((each) => each <= 3).length / distances.length).toBeGreaterThan(0.8);
});

test("a misspelt part is refused", () => {
  expect(() => blueprints(["databse" as PartName])).toThrow('There is no part "databse".');
});
