// Builds of the library under .builds, so that a commit and the working tree can run side by side.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type * as Engine from "../../src/index.js";
import type * as Run from "../../src/run/index.js";
import type * as Testing from "../../src/testing/index.js";

/** All that the package exports. */
export type Library = typeof Engine & typeof Run & typeof Testing;

function git(...words: string[]): string {
  return execFileSync("git", words, { encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] }).trim();
}

const root = (): string => git("rev-parse", "--show-toplevel");

/** Types are not checked: a commit is built with today's compiler and dependencies. */
function compile(project: string, into: string): void {
  const flags = ["-p", join(project, "tsconfig.build.json"), "--noCheck", "--declaration", "false", "--outDir", into];
  execFileSync(join(root(), "node_modules/.bin/tsc"), flags, { stdio: "inherit" });
}

function temporaryFolder(): string {
  mkdirSync(join(root(), ".builds"), { recursive: true });
  return mkdtempSync(join(root(), ".builds/tmp-"));
}

function hashOf(commit: string): string {
  try {
    return git("rev-parse", "--verify", "--end-of-options", `${commit}^{commit}`);
  } catch (cause) {
    throw new Error(`This repository has no commit "${commit}". Name one that \`git log\` shows.`, { cause });
  }
}

/** The folder of a commit's compiled library. Each commit is built once. */
export function buildCommit(commit: string): string {
  const hash = hashOf(commit);
  const folder = join(root(), ".builds", hash);
  if (!existsSync(folder)) {
    const unfinished = temporaryFolder();
    const archive = join(unfinished, "source.tar");
    git("-C", root(), "archive", "--output", archive, hash);
    execFileSync("tar", ["-xf", archive, "-C", unfinished]);
    rmSync(archive);
    compile(unfinished, join(unfinished, "dist"));
    renameSync(unfinished, folder);
  }
  return join(folder, "dist");
}

/** The folder of the working tree's compiled library, which later edits do not reach. It is removed on exit. */
export function buildWorkingTree(): string {
  const folder = temporaryFolder();
  process.on("exit", () => rmSync(folder, { recursive: true }));
  compile(root(), folder);
  return folder;
}

export async function loadLibrary(folder: string): Promise<Library> {
  const entries = ["index.js", "run/index.js", "testing/index.js"];
  const modules = await Promise.all(entries.map((entry) => import(pathToFileURL(join(folder, entry)).href)));
  return Object.assign({}, ...modules) as Library;
}
