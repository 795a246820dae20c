// The files that a check writes. They are opened first, so that a wrong path does not show only after minutes.
import { closeSync, fstatSync, ftruncateSync, openSync, writeFileSync, writeSync } from "node:fs";
import { open, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { fileError, ThrownInputError } from "../errors.js";
import { refuseOverwrite } from "../overwrite.js";
import { filesOf } from "../read/files.js";
import type { CheckFlags } from "./flags.js";

export interface Outputs {
  readonly log: (text: string) => void;
  /** Adds a line of the check's own to the log. */
  readonly mark: (line: string) => void;
  readonly junit: (xml: string) => void;
  readonly close: () => void;
}

/** The log may hold the values of Secrets. */
const OWNER_ONLY = 0o600;
const LOG_START = "# The program's output under kubeplan check\n";
const JUNIT_START = '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites tests=';

/** The JUnit file holds `unfinished` until there is a verdict, so that it is valid however the command ends. */
export async function openOutputs(flags: CheckFlags, program: readonly string[], unfinished: string): Promise<Outputs> {
  const used = [
    ...(await filesOf([flags.crd, flags.sample ?? [], flags.manifest ?? []].flat(), true)),
    ...[...program, ...(flags.env ?? [])].map((word) => resolve(flags.cwd ?? "", word.replace(/^[\w-]+=/, ""))),
  ];
  if (flags.junit !== undefined) await refuseOverwrite("--junit", flags.junit, used);
  if (flags.log !== undefined) await refuseOverwrite("--log", flags.log, used);
  await refuseForeign("--junit", flags.junit, JUNIT_START);
  await refuseForeign("--log", flags.log, LOG_START);

  const junit = create(flags.junit);
  const isRewritable = junit !== undefined && fstatSync(junit).isFile();
  if (isRewritable) writeSync(junit, unfinished, 0);
  if (flags.log !== undefined && flags.junit !== undefined) await refuseOverwrite("--log", flags.log, [flags.junit]);
  const log = create(flags.log, OWNER_ONLY);
  if (log !== undefined) writeFileSync(log, LOG_START);
  let isMidLine = false;
  const append = (text: string): void => {
    if (log !== undefined) writeFileSync(log, text);
    if (text !== "") isMidLine = !text.endsWith("\n");
  };
  return {
    log: append,
    mark: (line) => append(`${isMidLine ? "\n" : ""}# ${line}\n`),
    junit: (xml) => {
      if (isRewritable) ftruncateSync(junit);
      if (junit !== undefined) writeFileSync(junit, xml);
    },
    close: () => {
      for (const file of [junit, log]) if (file !== undefined) closeSync(file);
    },
  };
}

/** The program may use a file that no argument names, so only an earlier check's output is replaced. */
async function refuseForeign(flag: string, file: string | undefined, start: string): Promise<void> {
  if (file === undefined) return;
  if (file.startsWith("-")) throw new ThrownInputError(`${flag} has no file`, `Name one after ${flag}.`);
  const found = await stat(file).catch(() => undefined);
  if (!found?.isFile() || found.size === 0) return;
  const handle = await open(file).catch((error: unknown) => Promise.reject(fileError(error, file)));
  const { buffer } = await handle.read(Buffer.alloc(start.length)).finally(() => handle.close());
  if (buffer.toString() !== start)
    throw new ThrownInputError(`${flag} would overwrite a file that no check wrote`, "Name another file.", { file });
}

function create(file: string | undefined, mode?: number): number | undefined {
  if (file === undefined) return undefined;
  try {
    return openSync(file, "w", mode);
  } catch (error) {
    throw fileError(error, file);
  }
}
