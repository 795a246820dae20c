import { stripVTControlCharacters } from "node:util";
import { describe, expect, test } from "vitest";
import { explain, explainErrors, explainOutcome, toMermaid } from "../../../src/explain/index.js";
import type { Change } from "../../../src/model/step.js";
import { IMMUTABLE, OWNER, planOf, ref, step, update } from "./plans.js";

const WEB = ref("Service", "web");
const FULL = planOf(
  [
    { ...step(OWNER, "it must be as seen"), action: "confirm", fence: { uid: "u", deleting: false, records: "r" } },
    { ...step(ref("Pod", "new"), "it is absent", "shop"), action: "create", body: { a: [{ b: "c\nd" }] }, changes: [] },
    {
      ...update(WEB, [
        { op: "replace", path: "spec.type", before: "ClusterIP", after: "NodePort" },
        { op: "add", path: "spec.ports[port=81]", after: { port: 81 } },
        { op: "remove", path: "spec.selector.old", before: "" },
        { op: "reorder", path: "spec.ports", before: ["a", "b"], after: ["b", "a"] },
      ]),
      after: ["shop", "new"],
    },
    { ...step(ref("Pod", "old"), "it is not wanted", "web"), action: "delete", body: {} },
  ],
  {
    blocked: [{ ...IMMUTABLE, holds: [ref("Pod", "later")] }],
    notes: [{ code: "kept", target: ref("Pod", "data"), cause: "it is kept", remedy: "Delete it by hand." }],
  },
);

describe("a plan", () => {
  test("shows steps, changes, problems and a summary", () => {
    expect(explain(FULL)).toMatchInlineSnapshot(`
      "Plan for ConfigMap shop/shop (manager demo)

        · confirm ConfigMap shop/shop  # it must be as seen
        + create  Pod shop/new         # it is absent

        ~ update  Service shop/web     # it changed
            ~ spec.type: "ClusterIP" → "NodePort"
            + spec.ports[port=81]: {port: 81}
            - spec.selector.old: ""
            ↕ spec.ports: ["a", "b"] → ["b", "a"]

        - delete  Pod shop/old         # it is not wanted

      Blocked

        ! Job shop/migrate  [immutable]
          spec.template cannot be changed.
          Also holds back Pod shop/later.
          → Allow recreate.

      Notes

        i Pod shop/data  [kept]
          It is kept.
          → Delete it by hand.

      Plan: 1 to create, 1 to update, 1 to delete, 1 blocked."
    `);
  });

  test("with nothing to do is one line", () => {
    expect(explain(planOf([]))).toBe("No changes. ConfigMap shop/shop is up to date.");
  });

  test("that is only blocked does not claim to be up to date", () => {
    expect(explain(planOf([], { blocked: [IMMUTABLE] }))).toMatch(/0 to delete, 1 blocked\.$/);
  });

  test("shows new bodies on request", () => {
    expect(explain(FULL, { showBodies: true })).toContain("+ a:\n      +   - b: |\n      +       c\n      +       d\n");
  });

  test("says the same in colour", () => {
    const colored = explain(FULL, { color: true });
    expect(colored).toContain("\u001b[32m+ create");
    expect(stripVTControlCharacters(colored)).toBe(explain(FULL));
  });

  test("is drawn without the arrows that others imply", () => {
    expect(toMermaid(FULL).split("\n  classDef")[0]).toMatchInlineSnapshot(`
      "flowchart LR
        s0(["confirm<br>ConfigMap shop/shop"]):::quiet
        s1["create<br>Pod shop/new"]:::create
        s2["update<br>Service shop/web"]:::update
        s3["delete<br>Pod shop/old"]:::delete
        p0{{"immutable<br>Job shop/migrate"}}:::held
        s0 --> s1
        s1 --> s2
        s2 --> s3"
    `);
  });
});

describe("a large value", () => {
  const shown = (change: Omit<Change, "op" | "path">): string[] =>
    explain(planOf([update(WEB, [{ op: "replace", path: "x", ...change }])]))
      .split("\n")
      .slice(4, -2)
      .map((line) => line.slice(8));
  const numbered = (length: number, prefix: string): string =>
    Array.from({ length }, (_, n) => `${prefix}${n}\n`).join("");

  test("of many lines shows the edits in context", () => {
    const before = numbered(20, "l");
    expect(shown({ before, after: before.replace("l9", "nine") })).toEqual([
      "… 7 unchanged lines",
      "  l7",
      "  l8",
      "- l9",
      "+ nine",
      "  l10",
      "  l11",
      "… 8 unchanged lines",
    ]);
  });

  test("that is a list shows its items as YAML does", () => {
    const rule = (...verbs: string[]) => ({ resources: ["pods", "services", "configmaps", "endpoints"], verbs });
    expect(shown({ before: [rule("get")], after: [rule("get", "list")] })).toEqual([
      '  - resources: ["pods", "services", "configmaps", "endpoints"]',
      '-   verbs: ["get"]',
      '+   verbs: ["get", "list"]',
    ]);
  });

  test("that only gains a last newline still shows a difference", () => {
    expect(shown({ before: "a\nb", after: "a\nb\n" })).toEqual(["  a", "  b", "+"]);
  });

  test("on one line is cut around its first difference", () => {
    const long = (middle: string): string => `${"a".repeat(5000)}${middle}${"z".repeat(5000)}`;
    expect(shown({ before: long("OLD"), after: long("NEW") })).toEqual([
      expect.stringMatching(/^- …a{32}OLDz{93}…$/),
      expect.stringMatching(/^\+ …a{32}NEWz{93}…$/),
    ]);
  });

  test("that is wholly rewritten shows the start of both sides", () => {
    const lines = shown({ before: numbered(50_000, "a"), after: numbered(50_000, "b") });
    expect(lines).toHaveLength(42);
    expect(lines.slice(20, 22)).toEqual(["… 49980 more changed lines", "+ b0"]);
  });
});

describe("users' text stays text", () => {
  const text = 'x\u001b[2J\u009b\u202e\u2028\r\n"]; click s0 <img src=x> `%%{init}%% #35; fa:fa-car';
  const target = ref("Pod", text);
  const problem = { ...IMMUTABLE, target, cause: text, remedy: text, holds: [target] };
  const change = { op: "add", path: text, after: { [text]: text } } as const;
  const plan = planOf([{ ...update(target, [change]), reason: text }], { manager: text, blocked: [problem] });
  const writes = [{ step: "a", action: "create", target }] as const;

  test.each([
    ["a plan", explain(plan)],
    ["a chart", toMermaid(plan)],
    ["errors", explainErrors([{ code: "invalid", at: [text], object: text, field: text, cause: text, remedy: text }])],
    ["an outcome", explainOutcome({ state: "retry", cause: text, requeueAfterMs: 0, writes, problems: [], notes: [] })],
  ])("in %s", (_, output) => {
    expect(output).toContain("u202e");
    expect(output.replaceAll("\n", "")).not.toMatch(/[\p{C}\u2028]/u);
    expect(output).not.toMatch(/^"\]/m);
  });

  test("in the labels of a chart", () => {
    expect(toMermaid(plan).split("\n")[1]).toMatch(/^ {2}s0\["update<br>(?:[\w ./-]|#\d+;)+"\]:::update$/);
  });
});

test("errors say where, what and what to do", () => {
  const conflict = { object: "Pod shop/a", field: "spec.x", cause: "it has two values", remedy: "Keep one." };
  expect(explainErrors([{ code: "conflict", at: ["objects[0]", "objects[2]"], ...conflict }])).toMatchInlineSnapshot(`
    "error: objects[0] and objects[2]: Pod shop/a: spec.x
      It has two values.
      → Keep one."
  `);
});

describe("an outcome", () => {
  const nothing = { writes: [], problems: [], notes: [] };

  test("of a quiet pass is one line", () => {
    expect(explainOutcome({ state: "converged", ...nothing, unready: [] })).toBe("Converged with no writes.");
  });

  test("shows writes, problems and what is not ready", () => {
    const text = explainOutcome({
      state: "blocked",
      requeueAfterMs: 300_000,
      writes: [{ step: "a", action: "create", target: WEB }],
      problems: [IMMUTABLE],
      notes: [],
      unready: [{ target: WEB, state: "in-progress", message: "it has no address" }],
    });
    expect(text).toMatchInlineSnapshot(`
      "  + created Service shop/web

      Blocked

        ! Job shop/migrate  [immutable]
          spec.template cannot be changed.
          → Allow recreate.

      Not ready

        Service shop/web  [in-progress] it has no address

      Blocked after 1 write. Try again in 5 min."
    `);
  });

  test("of invalid input shows the errors", () => {
    const error = { code: "invalid", at: ["desired"], cause: "it is missing", remedy: "Set it." } as const;
    expect(explainOutcome({ state: "invalid", ...nothing, errors: [error] })).toContain(explainErrors([error]));
  });
});
