// The command's reader against kubectl's. `patch --local` with an empty patch prints what kubectl read.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readDocuments } from "../../src/cli/read/files.js";
import { objectsIn } from "../../src/cli/read/lists.js";
import { corpusFiles } from "../support/corpus.js";
import { BROKEN, FILES, manifest, sample, VALUES } from "../unit/cli/samples.js";
import { binaries } from "./support/binaries.js";

const kubectl = join(binaries(), "kubectl");
const folder = mkdtempSync(join(tmpdir(), "kubeplan-files-"));
afterAll(() => rmSync(folder, { recursive: true }));

function write(name: string, content: string | Buffer): string {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

const kubeconfig = write("kubeconfig", "apiVersion: v1\nkind: Config\n");

function theirs(path: string, recursive = false): unknown[] | "refused" {
  const patch = [
    "patch",
    "--local",
    "-f",
    path,
    `--recursive=${recursive}`,
    "--type",
    "merge",
    "-p",
    "{}",
    "-o",
    "json",
  ];
  const { status, stdout, error } = spawnSync(kubectl, ["--kubeconfig", kubeconfig, ...patch], {
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  if (error) throw error;
  return status === 0 ? (JSON.parse(`[${stdout.replaceAll("\n}\n{", "\n},{")}]`) as unknown[]) : "refused";
}

async function ours(path: string, recursive = false): Promise<unknown[]> {
  const documents = await readDocuments([path], { recursive, stdin: () => process.stdin, warn: () => undefined });
  return documents.flatMap(objectsIn).map(({ value }) => value);
}

test.each(VALUES)("value: %j", async (text) => {
  const file = write("value.yaml", manifest(`value: ${text}`));
  expect(await ours(file)).toEqual(theirs(file));
});

test.each(FILES)("%s", (_, content, objects) => {
  expect(theirs(write("file.yaml", content))).toEqual(objects);
});

test.each(BROKEN)("kubectl also refuses %s", (_, content) => {
  expect(theirs(write("broken.yaml", content))).toBe("refused");
});

test.each([
  ["Latin-1", Buffer.from(manifest("value: café"), "latin1")],
  ["a document without a separator", manifest(`...\n${manifest("")}`)],
  ["documents with CR as line end", `${manifest("")}---\n${manifest("")}`.replaceAll("\n", "\r")],
])("loses what kubectl loses: %s", async (_, content) => {
  const file = write("lossy.yaml", content);
  expect(await ours(file)).toEqual(theirs(file));
});

test.each([false, true])("a folder, recursive: %s", async (recursive) => {
  const names = ["b.yaml", "a.yml", "B.json", "10.yaml", "9.yaml", ".hidden.yaml", "c.YAML", "d.txt", "a/z.yaml"];
  for (const [index, name] of names.entries()) write(`${recursive}/${name}`, JSON.stringify(sample(`s${index}`)));
  const tree = join(folder, String(recursive));
  symlinkSync(join(tree, "d.txt"), join(tree, "link.yaml"));
  symlinkSync(tree, join(tree, "loop"));
  expect(await ours(tree, recursive)).toEqual(theirs(tree, recursive));
});

for (const file of corpusFiles()) {
  test(`corpus: ${file.split("/").slice(-2).join("/")}`, async () => {
    expect(await ours(file)).toEqual(theirs(file));
  });
}
