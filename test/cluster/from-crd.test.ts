// The real server judges the specs that `fromCrd` makes. SPECS_PER_CRD sets how many are sent for each.
import * as fc from "fast-check";
import { fromCrd } from "kubeplan/testing";
import { afterAll, beforeAll, expect, test } from "vitest";
import { corpusDefinitions, corpusProjects } from "../support/corpus.js";
import { STRICT_CRD } from "../support/strict-crd.js";
import { startControlPlane, type ControlPlane } from "./support/control-plane.js";

const SPECS = Number(process.env.SPECS_PER_CRD ?? 10);
const DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

let plane: ControlPlane;
beforeAll(async () => void (plane = await startControlPlane({ controllers: false })));
afterAll(() => plane.stop());

const send = (method: string, path: string, body?: object) =>
  plane.send({ method, path, headers: { "content-type": "application/json" }, body: JSON.stringify(body) });

async function define(crd: any): Promise<(object: any) => Promise<string[]>> {
  // No conversion webhook runs here.
  const created = await send("POST", DEFINITIONS, { ...crd, spec: { ...crd.spec, conversion: undefined } });
  expect(created.status, created.body).toBe(201);
  const { scope, names } = crd.spec;
  return async (object) => {
    const path = `/apis/${object.apiVersion}/${scope === "Cluster" ? "" : "namespaces/default/"}${names.plural}`;
    await expect.poll(async () => (await send("GET", path)).status, { timeout: 30_000 }).toBe(200);
    const { status, body } = await send("POST", `${path}?dryRun=All&fieldValidation=Strict`, object);
    return status === 201 ? [] : [JSON.parse(body).message];
  };
}

async function refusalsOf(crds: readonly any[], count: number): Promise<{ sent: number; refusals: string[] }> {
  const [refusals, tries] = [[] as string[], [] as Awaited<ReturnType<typeof define>>[]];
  let sent = 0;
  for (const crd of crds) tries.push(await define(crd));
  for (const [index, crd] of crds.entries()) {
    const random = fromCrd(crd);
    const drawn = fc.sample(random.specs, { numRuns: count, seed: 1 }).map(random.owner);
    const varied = fromCrd(crd, {}, drawn[0]);
    for (const object of [...drawn, ...fc.sample(varied.specs, { numRuns: count, seed: 1 }).map(varied.owner)]) {
      refusals.push(...(await tries[index]!(object)));
      sent++;
    }
  }
  return { sent, refusals };
}

test("specs keep to CEL rules, allOf, oneOf and Go's patterns", async () => {
  expect((await refusalsOf([STRICT_CRD], 100)).refusals).toEqual([]);
});

const corpus = [...corpusDefinitions(), ...corpusProjects().flatMap(({ versions }) => versions.at(-1)!.objects)];
const crds = new Map(
  corpus.flatMap((each: any) => (each.kind === "CustomResourceDefinition" ? [[each.metadata.name, each]] : [])),
);

test.runIf(crds.size > 0)("the server accepts the specs of the corpus's CRDs", { timeout: 900_000 }, async () => {
  const { sent, refusals } = await refusalsOf([...crds.values()], SPECS);
  console.log(`${crds.size} CRDs, ${sent} specs, ${refusals.length} refused`);
  expect(refusals).toEqual([]);
});
