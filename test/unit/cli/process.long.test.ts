// What only a real process shows: pipes and exit codes.
import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const MAIN = fileURLToPath(new URL("../../../src/cli/main.ts", import.meta.url));
const DATA = "x".repeat(900_000);

/** Starts a plan whose output is far larger than a pipe's buffer. */
function start(): ChildProcessWithoutNullStreams {
  const child = spawn(process.execPath, ["--import", "tsx", MAIN, "plan", "-", "--owner", "shop", "--show-bodies"]);
  child.stdin.end(JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" }, data: { a: DATA } }));
  return child;
}

test("large output arrives whole, and without colour in a pipe", async () => {
  const child = start();
  const [stdout, [code]] = await Promise.all([text(child.stdout), once(child, "close")]);
  expect([code, stdout.includes(DATA), stdout.includes("\u001b")]).toEqual([1, true, false]);
  expect(stdout.slice(-100)).toMatch(/to delete\.\n$/);
});

test("a reader that leaves early is no trouble", async () => {
  const child = start();
  child.stdout.once("data", () => child.stdout.destroy());
  const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, "close")]);
  expect([code, stderr]).toEqual([1, ""]);
});
