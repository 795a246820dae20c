// The project's own lint rules, on small files in a copy of its layout.
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** Expects one report on each line that ends with `// !`, and no other. */
function expectReports(rule: string, files: Record<string, string>): void {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "kubeplan-lint-")));
  try {
    cpSync(join(ROOT, ".ci"), join(folder, ".ci"), { recursive: true });
    const config = {
      categories: { correctness: "off" },
      jsPlugins: ["./.ci/lint-rules.js"],
      rules: { [`kubeplan/${rule}`]: "error" },
    };
    const all = { ...files, ".oxlintrc.json": JSON.stringify(config), "package.json": '{ "type": "module" }' };
    for (const [name, text] of Object.entries(all)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    }
    const linter = join(ROOT, "node_modules/.bin/oxlint");
    const { stdout } = spawnSync(linter, ["--format", "json", "src"], { cwd: folder, encoding: "utf8" });
    const reported = JSON.parse(stdout).diagnostics.map(({ filename, code, labels, message }: any) =>
      code === `kubeplan(${rule})` ? `${filename}:${labels[0].span.line}` : message,
    );
    const marked = Object.entries(files).flatMap(([name, text]) =>
      text.split("\n").flatMap((line, index) => (line.endsWith("// !") ? `${name}:${index + 1}` : [])),
    );
    expect(reported.toSorted()).toEqual(marked.toSorted());
  } finally {
    rmSync(folder, { recursive: true });
  }
}

test("a subfolder imports only those before it, and needs a place in the order", () =>
  expectReports("subfolders", {
    "src/plan/plan.ts": `import "./owner/status.js";`,
    "src/plan/edges/links.ts": `
      import "../rules/members/body.js";
      import "./other.js";
      import "../../model/ref.js";
      import type { A } from "../guards/one.js"; // !
      export * from "../plan.js"; // !`,
    "src/plan/rules/all.ts": `import "./contributions/share.js";`,
    "src/plan/rules/removals/prune.ts": `
      import "../all.js";
      import "../members/body.js";
      import "../by-products/made.js"; // !`,
    "src/plan/unlisted/file.ts": `export {}; // !`,
    "src/plan/edges/unlisted/file.ts": `export {}; // !`,
  }));

test("no function changes an argument, outside hot loops and drafts", () =>
  expectReports("no-argument-change", {
    "src/plan/changes.ts": `
      export function changes(given, { tasks: [first], notes = [] }, ...others) {
        given.problem = 1; // !
        given.count++; // !
        delete given.problem; // !
        [given.a] = [1]; // !
        (first as Task).ties?.push(1); // !
        notes.sort(); // !
        others[0].add(1); // !
        Object.assign(given, {}); // !
        put(given.data, "key", 1); // !
        const { draft: { writes } } = given;
        const alias = writes ?? new Map();
        alias.set(1, 2); // !
        writes.get(1).problem ??= 1; // !
        let late;
        late = given.list;
        late.splice(0); // !
        for (const each of [...given.list].filter(Boolean)) each.done = true; // !
        for (const [, value] of Object.entries(given)) value.clear(); // !
        const copy = { ...given };
        copy.list.push(1); // !
        return () => given.seen.delete(1); // !
      }
      export class Keeper {
        constructor(given) { this.kept = given; this.own = []; }
        change() {
          this.own.push(1);
          this.kept.push(1); // !
        }
      }`,
    "src/plan/leaves.ts": `
      import { produce, type Draft } from "immer";
      export function leaves(given, ...others) {
        const copy = { ...given, list: [] };
        copy.problem = 1;
        copy.list.push(given);
        const { one, ...rest } = given;
        delete rest.two;
        others.push(1);
        [...given.list].sort();
        new Map(given.map).set(1, 2);
        Object.assign({}, given);
        given = given.next;
        return produce(given, (draft) => {
          draft.list.push(1);
          given.list.push(1); // !
        });
      }
      export function edit(draft: Draft<Thing>) { draft.list.push(1); }`,
    "src/plan/hot.ts": `// Hot loop: measured.\nexport const add = (list) => list.push(1);`,
    "src/plan/lukewarm.ts": `// A list.\n// Hot loop: measured.\nexport const add = (list) => list.push(1); // !`,
  }));

test("the planner does not reach the store", () =>
  expectReports("no-store", {
    "src/plan/rules/prune.ts": `
      import type { Store } from "../../snapshot/store.js"; // !
      import { View } from "../../snapshot/view.js";
      view.knowledge.store.get(1); // !
      knowledge["store"]; // !
      const { store } = knowledge; // !
      view.find(knowledge[store]);`,
  }));
