// Laws of one plan, with `plan`, `applyPlan` and `run` alone.
import fc from "fast-check";
import { applyPlan, objectsOf, plan, snapshot, type ApiObject, type Plan, type Step } from "kubeplan";
import { run } from "kubeplan/run";
import { desiredBy, type Cluster } from "kubeplan/testing";
import { expect, test } from "vitest";
import { shuffled } from "./histories.js";
import { arrange, recipes, type Recipe, type Situation } from "./situations.js";
import { right, THEMES } from "./subject.js";

const plain = recipes.map((recipe): Recipe => ({ ...recipe, misfortune: undefined, blindSpot: undefined }));

/** All of a theme comes at once, or goes at once. */
const wholesale = fc
  .tuple(fc.constantFrom(...Object.values(THEMES)), fc.constantFrom(0, 0, 1, 2), fc.boolean())
  .map(([names, variant, comes]): Recipe => {
    const [all, none] = [{ parts: Object.fromEntries(names.map((name) => [name, variant])) }, { parts: {} }];
    return { kind: "App", before: comes ? none : all, after: comes ? all : none, installer: "one" };
  });

function forAll(from: fc.Arbitrary<Recipe>, numRuns: number, check: (situation: Situation, dice: number) => unknown) {
  const property = fc.asyncProperty(from, fc.noShrink(fc.nat()), async (recipe, dice) => {
    await check(await arrange(recipe), dice);
  });
  return fc.assert(property, { numRuns, seed: 1, unbiased: true });
}

const planOf = ({ seen, desired, options }: Situation): Plan => right(plan(seen, desired, options));
const isWrite = (step: Step): boolean => "body" in step;

/** The same value with the keys of every object in the opposite order. */
function mirrored(value: any): any {
  if (Array.isArray(value)) return value.map(mirrored);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value)
      .map(([key, each]) => [key, mirrored(each)])
      .toReversed(),
  );
}

function anyFrozen(value: unknown): boolean {
  return (
    typeof value === "object" && value !== null && (Object.isFrozen(value) || Object.values(value).some(anyFrozen))
  );
}

test("pure: the order of the input does not matter, and it is neither changed nor frozen", () =>
  forAll(recipes, 40, (situation, dice) => {
    const { objects, coverage, desired, options } = situation;
    const input = mirrored({
      objects: shuffled(objects, dice),
      desired: { ...desired, objects: shuffled(desired.objects, dice) },
    });
    const text = JSON.stringify(input);
    const seen = right(snapshot(input.objects, coverage));
    const planned = right(plan(seen, input.desired, options));
    expect(planned).toEqual(planOf(situation));

    const planText = JSON.stringify(planned);
    applyPlan(seen, planned);
    expect([JSON.stringify(input) === text, JSON.stringify(planned) === planText]).toEqual([true, true]);
    expect(anyFrozen(input)).toBe(false);
  }));

test("converges, idempotent and quiet: a plan applied twice does no more than once, and soon none is needed", () =>
  forAll(plain, 50, ({ seen, desired, options }) => {
    let state = seen;
    for (let plans = 0; ; plans++) {
      const { kind, metadata } = desired.owner as ApiObject;
      const owner = objectsOf(state).find((each) => each.kind === kind && each.metadata.name === metadata.name)!;
      const next = right(plan(state, desiredBy(owner), options));
      const once = applyPlan(state, next, options);
      expect(objectsOf(applyPlan(once, next, options))).toEqual(objectsOf(once));
      if (once === state) {
        // Only a finalizer or a refusal can keep a plan from being empty.
        const isStuck = objectsOf(state).some((each) => each.metadata.deletionTimestamp);
        const isRefused = next.steps.some(({ target }) => target.name.endsWith("misfit"));
        return expect(isStuck || isRefused ? [] : next.steps).toEqual([]);
      }
      expect(plans).toBeLessThan(3);
      state = once;
    }
  }));

test("stale-safe: a plan made before the owner changed writes nothing", () =>
  forAll(plain, 20, async ({ cluster, desired, options, ...situation }) => {
    const made = planOf({ cluster, desired, options, ...situation });
    const owner = desired.owner as ApiObject;
    cluster.patch(owner, { [owner.kind === "ConfigMap" ? "data" : "spec"]: { changed: "yes" } });
    const before = cluster.list();
    await run(made, cluster.send, options);
    expect(cluster.list()).toEqual(before);
  }));

test("harmless: no write lands on an object that somebody changed or made after the plan saw the cluster", () =>
  forAll(plain, 50, async (situation, dice) => {
    const { cluster, options } = situation;
    const made = planOf(situation);
    const writes = made.steps.filter((step) => isWrite(step) && step.target.name !== made.owner.name);
    const step = shuffled(writes, dice)[0];
    if (step === undefined || step.target.name.endsWith("misfit")) return;
    const theirs = overtake(cluster, step);
    if (theirs === undefined) return;
    const { writes: accepted } = await run(made, cluster.send, options);
    expect(accepted.map(({ target }) => target)).not.toContainEqual(step.target);
  }));

function overtake(cluster: Cluster, step: Step): ApiObject | undefined {
  const labels = { "overtaken-by": "somebody" };
  if (cluster.get(step.target) !== undefined) return cluster.patch(step.target, { metadata: { labels } });
  const { name, namespace, ...type } = step.target;
  const canBeBare = /^(?:ConfigMap|ServiceAccount|Role|Namespace)$/.test(type.kind) && !namespace?.endsWith("annex");
  return canBeBare ? cluster.create({ ...type, metadata: { name, namespace, labels } }) : undefined;
}

/** What an object needs, as `Kind/name`, read from the blueprints' own shapes rather than by the planner's rules. */
function needsOf(object: any): string[] {
  const { metadata, spec, roleRef, kind, apiVersion } = object;
  const pod = spec?.template?.spec;
  const note = (key: string): string | undefined => metadata.annotations?.[key];
  return [
    `Namespace/${metadata.namespace}`,
    `CustomResourceDefinition/${kind.toLowerCase()}s.${apiVersion.split("/")[0]}`,
    `ServiceAccount/${note("kubernetes.io/service-account.name") ?? pod?.serviceAccountName}`,
    `ConfigMap/${note("example.com/needs") ?? pod?.containers[0].envFrom?.[0].configMapRef.name}`,
    `Secret/${pod?.volumes?.[0].secret.secretName}`,
    `Deployment/${note("config.kubernetes.io/depends-on")?.split("/").at(-1)}`,
    `Secret/${spec?.secretName}`,
    `Role/${roleRef?.name}`,
    `Issuer/${spec?.issuerRef?.name}`,
    ...(metadata.ownerReferences ?? []).flatMap((each: any) =>
      each.name === "one" ? [] : `${each.kind}/${each.name}`,
    ),
  ];
}

test("ordered: whatever order `after` allows, an object is made after what it needs, and deleted before it", () =>
  forAll(fc.oneof(plain, wholesale), 90, (situation) => {
    const { steps } = planOf(situation);
    const earlier = new Map<string, Set<string>>();
    for (const { id, after } of steps) earlier.set(id, new Set(after.flatMap((each) => [each, ...earlier.get(each)!])));
    const nameOf = ({ target }: Step): string => `${target.kind}/${target.name}`;
    const isReplaced = (step: Step): boolean =>
      steps.some((each) => each.action === "create" && nameOf(each) === nameOf(step));

    for (const step of steps) {
      const live = situation.cluster.get(step.target);
      const [needs, needed] = [
        step.action === "create" || step.action === "update" ? needsOf(step.body) : [],
        live && needsOf(live),
      ];
      for (const other of steps) {
        if (other.action === "create" && needs.includes(nameOf(other)))
          expect(earlier.get(step.id), `${step.id} needs ${other.id}`).toContain(other.id);
        const letsGo = step.action === "delete" || step.action === "update";
        if (other.action === "delete" && !isReplaced(other) && letsGo && needed?.includes(nameOf(other)))
          expect(earlier.get(other.id), `${other.id} waits for ${step.id}`).toContain(step.id);
      }
      if (step.action === "status") expect(earlier.get(step.id)?.size, "the status is last").toBe(steps.length - 1);
    }
  }));
