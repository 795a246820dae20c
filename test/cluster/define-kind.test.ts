// For generated schemas, the API server accepts the CRD, and then the same values as the schema does.
import fc from "fast-check";
import * as t from "io-ts";
import { defineKind } from "kubeplan";
import { afterAll, beforeAll, expect, it } from "vitest";
import { z } from "zod";
import { Api } from "../support/world.js";
import { realBackend } from "./support/backend.js";
import { startControlPlane, type ControlPlane } from "./support/control-plane.js";

const SCHEMAS = Number(process.env.KUBEPLAN_SCHEMAS ?? 20);
const VALUES = 40;

/** One schema in both libraries, and values that are mostly near its edges. */
interface Shape {
  readonly zod: z.ZodType;
  readonly codec: t.Mixed;
  /** What the codec needs from the option `fields`, by the path below it. */
  readonly fields?: Record<string, object>;
  readonly values: fc.Arbitrary<unknown>;
}

const numbers = fc.constantFrom(-1, 0, 1, 2, 3, 4, 1.5);
const texts = fc.constantFrom("", "a", "b", "ab", "abc", "auto", "é", "😀😀", "1Gi");
const stray = fc.constantFrom<unknown>(0, 1.5, "a", true, null, [], [1], {});
const own = (fields: object) => ({ "": fields });

const LEAVES: Shape[] = [
  { zod: z.string(), codec: t.string, values: texts },
  { zod: z.boolean(), codec: t.boolean, values: fc.boolean() },
  { zod: z.int(), codec: t.Int, values: numbers },
  { zod: z.number().positive().lt(3), codec: t.number, values: numbers },
  { zod: z.int().min(1).max(3), codec: t.Int, fields: own({ minimum: 1, maximum: 3 }), values: numbers },
  { zod: z.int().multipleOf(2).default(2), codec: t.Int, fields: own({ default: 2 }), values: numbers },
  { zod: z.string().min(1).max(2), codec: t.string, fields: own({ minLength: 1, maxLength: 2 }), values: texts },
  { zod: z.string().regex(/^[a\u00e9]/), codec: t.string, fields: own({ pattern: "^[a\\u00e9]" }), values: texts },
  { zod: z.string().startsWith("a").endsWith("b"), codec: t.literal("ab"), values: texts },
  { zod: z.enum(["a", "b"]), codec: t.keyof({ a: 0, b: 0 }), values: texts },
  { zod: z.enum(["a", "b"]).nullable(), codec: t.union([t.literal("a"), t.null]), values: fc.option(texts) },
  {
    zod: z.union([z.int().min(1), z.string().min(2)]),
    codec: t.union([t.Int, t.string]),
    values: fc.oneof(numbers, texts),
  },
  {
    zod: z.union([z.int(), z.literal("auto")]),
    codec: t.union([t.literal(1), t.literal("a")]),
    values: fc.oneof(numbers, texts),
  },
  { zod: z.union([z.int().max(0), z.int().min(3)]), codec: t.union([t.literal(1.5), t.Int]), values: numbers },
  { zod: z.email(), codec: t.string, values: fc.constantFrom("a@example.com", "a@b", "A <a@example.com>") },
  { zod: z.iso.datetime(), codec: t.string, values: fc.constantFrom("2030-01-01T00:00:00Z", "2030-02-30T00:00:00Z") },
  { zod: z.unknown().optional(), codec: t.unknown, values: stray },
];

const below = (prefix: string, { fields = {} }: Shape) =>
  Object.fromEntries(Object.entries(fields).map(([path, each]) => [prefix + path, each]));
const near = ({ values }: Shape) => fc.oneof({ arbitrary: values, weight: 12 }, stray);

const objectOf = ([a, b]: [Shape, Shape]): Shape => ({
  zod: z.object({ a: a.zod, b: b.zod.optional() }),
  codec: t.intersection([t.type({ a: a.codec }), t.partial({ b: b.codec })]),
  fields: { ...below(".a", a), ...below(".b", b) },
  values: fc.record({
    a: fc.option(near(a), { nil: undefined, freq: 10 }),
    b: fc.option(near(b), { nil: undefined, freq: 2 }),
  }),
});

const { shape: shapes } = fc.letrec<{ shape: Shape }>((tie) => ({
  shape: fc.oneof(
    { maxDepth: 2 },
    { arbitrary: fc.constantFrom(...LEAVES), weight: 3 },
    fc.tuple(tie("shape"), tie("shape")).map(objectOf),
    tie("shape").map((item) => ({
      zod: z.array(item.zod).max(2),
      codec: t.array(item.codec),
      fields: { ...own({ maxItems: 2 }), ...below("[]", item) },
      values: fc.array(near(item), { maxLength: 3 }),
    })),
    tie("shape").map((item) => ({
      zod: z.record(z.string(), item.zod),
      codec: t.record(t.string, item.codec),
      fields: below("[]", item),
      values: fc.dictionary(fc.constantFrom("x", "y"), near(item)),
    })),
    fc.tuple(tie("shape"), tie("shape")).map(([x, y]) => ({
      zod: z.discriminatedUnion("is", [
        z.object({ is: z.literal("x"), x: x.zod }),
        z.object({ is: z.literal("y"), y: y.zod }),
      ]),
      codec: t.union([t.type({ is: t.literal("x"), x: x.codec }), t.type({ is: t.literal("y"), y: y.codec })]),
      values: fc.oneof(
        fc.record({ is: fc.constantFrom("x", "x", "z"), x: near(x) }),
        fc.record({ is: fc.constant("y"), y: near(y) }),
        fc.constant({ is: "x" }),
      ),
    })),
  ),
}));

let plane: ControlPlane;
beforeAll(async () => void (plane = await startControlPlane({ controllers: false })));
afterAll(() => plane.stop());

it.each(["zod", "codec"] as const)(
  "the server and a %s accept the same values",
  { timeout: 900_000 },
  async (library) => {
    const api = new Api(realBackend(plane), "default");
    const tally = { accepted: 0, refused: 0 };
    const disagreements: string[] = [];
    const kinds = fc
      .sample(fc.tuple(shapes, shapes).map(objectOf), { seed: 1, numRuns: SCHEMAS })
      .map((shape, index) => {
        const names = { apiVersion: `${library}.example.com/v1`, kind: `Kind${index}` };
        const fields = library === "codec" ? below("spec", shape) : {};
        return { ...defineKind({ ...names, spec: shape[library], fields }), names, shape };
      });
    // The server delays the first writes of a kind that is new, so all are defined beforehand.
    for (const { crd } of kinds) await api.define(crd);
    for (const [index, { names, shape, check }] of kinds.entries()) {
      for (const spec of fc.sample(shape.values, { seed: index, numRuns: VALUES })) {
        const owner = JSON.parse(JSON.stringify({ ...names, metadata: { name: "a" }, spec }));
        const { status, json } = await api.call("POST", `${await api.collection(owner)}?dryRun=All`, owner);
        const isAccepted = status === 201;
        tally[isAccepted ? "accepted" : "refused"]++;
        const verdicts = [check(owner), ...(isAccepted ? [check(json)] : [])];
        if (verdicts.some((each) => (each._tag === "Right") !== isAccepted))
          disagreements.push(JSON.stringify([index, spec, json.message ?? verdicts]));
      }
    }
    console.log(library, tally);
    expect(disagreements).toEqual([]);
    expect(Math.min(tally.accepted, tally.refused)).toBeGreaterThan((SCHEMAS * VALUES) / 5);
  },
);

it("has the server enforce a CEL rule, and kubectl show the columns", async () => {
  const Disk = defineKind({
    apiVersion: "example.com/v1",
    kind: "Disk",
    spec: z.object({ size: z.int().default(2) }),
    fields: { "spec.size": { rules: [{ rule: "self >= oldSelf", message: "it cannot shrink" }] } },
    columns: { Size: "spec.size" },
  });
  const api = new Api(realBackend(plane), "default");
  await api.define(Disk.crd);
  const disk = await api.create({ apiVersion: Disk.apiVersion, kind: Disk.kind, metadata: { name: "a" } });
  await expect(api.patch(disk, { spec: { size: 1 } })).rejects.toThrow("it cannot shrink");
  const conditions = [{ type: "Ready", status: "True", reason: "Reconciled" }];
  await api.patch(disk, { status: { conditions } }, "other", "status");
  expect(plane.exec("kubectl", ["get", "disks"]).stdout).toMatch(
    /^NAME +SIZE +READY +REASON +AGE\na +2 +True +Reconciled/,
  );
});
