import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Readable } from "node:stream";
import { afterAll, describe, expect, test } from "vitest";
import { runCommand } from "../../../src/cli/program.js";
import { PlanCodec, type Plan } from "../../../src/model/step.js";

const folder = mkdtempSync(join(tmpdir(), "kubeplan-command-"));
afterAll(() => rmSync(folder, { recursive: true }));

function file(name: string, content: string): string {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

async function kubeplan(args: string[], input: string | Iterable<Uint8Array> = "") {
  const output = { stdout: "", stderr: "" };
  const code = await runCommand(args, {
    stdin: () => Readable.from(typeof input === "string" ? [Buffer.from(input)] : input),
    stdout: { color: false, write: (text) => (output.stdout += text) },
    stderr: { color: false, write: (text) => (output.stderr += text.replaceAll(`${folder}/`, "")) },
  });
  return { code, ...output };
}

const planOf = (input: string, ...flags: string[]) => kubeplan(["plan", "-", "--owner", "shop", ...flags], input);

const configMap = (name: string, value = "1"): string =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  a: "${value}"\n`;

async function installed(name: string, input: string): Promise<string> {
  await planOf(input, "--save-snapshot", join(folder, name));
  return join(folder, name);
}

const DESIRED = `manager: operator
owner: {apiVersion: v1, kind: ConfigMap, metadata: {name: shop, namespace: prod}}
objects:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
`;

describe("plain manifests", () => {
  test("install, go quiet, and upgrade", async () => {
    const saved = join(folder, "life.json");
    const both = `${configMap("a")}---\n${configMap("b")}`;
    expect(await planOf(both, "--save-snapshot", saved)).toMatchObject({ code: 1, stderr: "" });
    expect(await planOf(both, "--snapshot", saved)).toEqual({
      code: 0,
      stdout: "No changes. ConfigMap default/shop is up to date.\n",
      stderr: "",
    });
    const { stdout } = await planOf(configMap("a", "2"), "--snapshot", saved);
    expect(stdout).toContain('~ data.a: "1" → "2"');
    expect(stdout).toMatch(/- delete +ConfigMap default\/b/);
  });

  test("that the server would refuse are shown with file and line", async () => {
    const stray = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\n";
    const path = file("flawed.yaml", [configMap("a"), configMap("b").replace('"1"', "1"), stray].join("---\n"));
    const { stdout } = await kubeplan(["plan", path, "--owner", "shop"]);
    expect(stdout).toMatch(/data\.a: expected a string, found .*flawed\.yaml:8\)/);
    expect(stdout).toMatch(/defines Widget in example\.com\/v1 .*flawed\.yaml:15\)/);
  });

  test("that share a name are told apart by namespace when a line is shown", async () => {
    const within = (namespace: string) => configMap("a").replace("name: a", `name: a\n  namespace: ${namespace}`);
    const path = file("namesakes.yaml", [within("one"), within("two").replace('"1"', "1")].join("---\n"));
    const { stdout } = await kubeplan(["plan", path, "--owner", "shop"]);
    expect(stdout.match(/namesakes\.yaml:\d+/g)).toEqual(["namesakes.yaml:9"]);
  });

  test("come from folders, and from subfolders on request", async () => {
    file("tree/top.yaml", configMap("top"));
    file("tree/README.md", "# not a manifest");
    file("tree/deep/low.yml", configMap("low"));
    const args = ["plan", join(folder, "tree"), "--owner", "shop"];
    const [flat, deep] = [await kubeplan(args), await kubeplan([...args, "-R"])];
    expect(flat.stdout.match(/default\/(top|low)/g)).toEqual(["default/top"]);
    expect(deep.stdout).toContain("default/low");
  });

  test("are blocked by a stranger's object, unless --adopt", async () => {
    const live = file(
      "stranger.yaml",
      configMap("a").replace(
        "name: a",
        "name: a\n  namespace: default\n  uid: u\n  resourceVersion: '5'\n  managedFields: [{manager: other, operation: Update}]",
      ),
    );
    expect((await planOf(configMap("a"), "--snapshot", live)).stdout).toContain("[not-ours]");
    expect((await planOf(configMap("a"), "--snapshot", live, "--adopt")).stdout).toMatch(
      /update +ConfigMap default\/a/,
    );
  });

  test("that are empty prune only with --allow-empty", async () => {
    const saved = await installed("empty.json", configMap("a"));
    expect(await planOf("", "--snapshot", saved)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("[empty-set]"),
      stderr: expect.stringContaining("warning: The input is empty."),
    });
    expect((await planOf("", "--snapshot", saved, "--allow-empty")).stdout).toContain("1 to delete");
  });

  test("replace an immutable object only with --recreate", async () => {
    const binding = (role: string): string =>
      "apiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\nmetadata: {name: a}\n" +
      `roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ${role}}\n`;
    const saved = await installed("binding.json", binding("view"));
    expect((await planOf(binding("edit"), "--snapshot", saved)).stdout).toContain("[immutable]");
    expect((await planOf(binding("edit"), "--snapshot", saved, "--recreate")).stdout).toContain("1 to delete");
  });
});

test("snapshots add up, and one may come from standard input", async () => {
  const { items } = JSON.parse(readFileSync(await installed("parts.json", configMap("a")), "utf8")) as { items: [] };
  const snapshots = ["--snapshot", file("part.json", JSON.stringify(items.slice(1))), "--snapshot", "-"];
  const args = ["plan", file("a.yaml", configMap("a")), "--owner", "shop", ...snapshots];
  expect(await kubeplan(args, JSON.stringify(items.at(0)))).toMatchObject({ code: 0 });
});

test("a Desired document is planned as it is, and flags win over it", async () => {
  const planned = async (...flags: string[]): Promise<Plan> =>
    JSON.parse((await kubeplan(["plan", "-", "-o", "json", ...flags], DESIRED)).stdout) as Plan;
  const [plain, flagged] = [await planned(), await planned("--manager", "other", "-n", "test")];
  expect(PlanCodec.is(plain)).toBe(true);
  const summary = ({ manager, steps }: Plan) => [
    manager,
    steps.find(({ target }) => target.name === "a")?.target.namespace,
  ];
  expect([summary(plain), summary(flagged)]).toEqual([
    ["operator", "prod"],
    ["other", "test"],
  ]);
});

describe("a Secret", () => {
  const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: hunter2}\n";
  const value = new RegExp(`hunter2|${btoa("hunter2")}`);

  test.each(["text", "json", "mermaid"])("is masked in %s", async (format) => {
    const { stdout } = await planOf(secret, "-o", format, "--show-bodies");
    expect(stdout).toContain("Secret");
    expect(stdout).not.toMatch(value);
  });

  test.each(["text", "json"])("is shown in %s on request", async (format) => {
    expect((await planOf(secret, "-o", format, "--show-bodies", "--show-secrets")).stdout).toMatch(value);
  });

  test("is saved for the user's eyes only, at the time given", async () => {
    const saved = file("private.json", "an older file that anyone may read");
    await planOf(secret, "--save-snapshot", saved, "--now", "2030-01-02T04:00:00+01:00");
    expect(statSync(saved).mode & 0o777).toBe(0o600);
    expect(readFileSync(saved, "utf8")).toContain('"creationTimestamp": "2030-01-02T03:00:00Z"');
  });
});

test("JSON output cannot command a terminal, and still parses to the same text", async () => {
  const { stdout } = await planOf(configMap("a", "\\u009b\\u202e\\U000E0041"), "-o", "json");
  expect(stdout).toMatch(/^[ -~\n]*$/);
  expect(JSON.stringify(JSON.parse(stdout))).toContain("\u009b\u202e\u{E0041}");
});

describe("trouble exits with 2 and prints no plan", () => {
  const owned = (...rest: string[]): string[] => ["plan", "-", "--owner", "shop", ...rest];
  const mine = file("mine.yaml", configMap("b"));
  const nameless = "apiVersion: v1\nkind: ConfigMap\nmetadata: {}\n";

  test.each<[string, string[], string, string]>([
    ["no command", [], "", "Usage:"],
    ["an unknown flag", owned("--force"), "", "unknown option"],
    ["an unknown format", owned("-o", "yaml"), "", "text, json, mermaid"],
    ["a time without a zone", owned("--now", "2030-01-02T03:00:00"), "", "Write it as"],
    ["no owner", ["plan", "-"], configMap("a"), "--owner NAME"],
    ["two owners", owned(), DESIRED, "Drop --owner"],
    ["a bad owner", ["plan", "-", "--owner", "a/b"], configMap("a"), "error: --owner"],
    ["a bad manager", owned("--manager", ""), configMap("a"), "error: --manager"],
    ["more than a Desired", ["plan", "-"], `${DESIRED}---\n${configMap("a")}`, "<stdin>:6"],
    ["a missing file", owned("--snapshot", join(folder, "none.yaml")), "", "none.yaml\n  There is no such file"],
    ["a folder without manifests", owned(dirname(file("bare/a.txt", ""))), "", "holds no .yaml"],
    ["standard input twice", owned("--snapshot", "-"), "", "only once"],
    ["nowhere to save", owned("--save-snapshot", join(folder, "no/a.json")), configMap("a"), "no/a.json"],
    ["saving over a manifest", owned(mine, "--save-snapshot", mine), configMap("a"), "would overwrite"],
    ["a bad manifest", owned(), `${configMap("a")}---\n${nameless}`, "<stdin>:8: ConfigMap: metadata.name"],
    ["a conflict", owned(file("b.yaml", `\n${configMap("a", "2")}`)), configMap("a"), "<stdin>:1 and b.yaml:2"],
    ["a bad object in a Desired", ["plan", "-"], `${DESIRED}  - {kind: Pod}\n`, "<stdin>:5"],
    ["a bad live object", owned("--snapshot", file("live.yaml", `\n\n${nameless}`)), configMap("a"), "live.yaml:3"],
  ])("%s", async (_, args, input, words) => {
    expect(await kubeplan(args, input)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(words) });
  });

  test("input without end", async () => {
    const chunk = Buffer.alloc(2 ** 20, " ");
    const endless = { [Symbol.iterator]: () => ({ next: () => ({ value: chunk }) }) };
    expect(await kubeplan(owned(), endless)).toMatchObject({ code: 2, stderr: expect.stringContaining("128 MiB") });
  });
});

test("help is no trouble", async () => {
  expect(await kubeplan(["plan", "--help"])).toMatchObject({ code: 0, stdout: expect.stringContaining("--snapshot") });
});
