// A failure's history as one word, for the command that replays it. A spec is stored as its differences from the
// sample, so the word is short and holds none of the sample's values.
import { deflateRawSync, inflateRawSync } from "node:zlib";
import * as t from "io-ts";
import { withValues } from "../../model/json/edit.js";
import { equal, isList, isObject, own, type Json, type JsonObject, type Path } from "../../model/json/json.js";
import type { Schedule } from "../../testing/faults/fault.js";
import { credentialsIn, credentialsOfWords } from "../../testing/server/program/credentials.js";
import { ThrownInputError } from "../errors.js";

/** The law `effective` is about a field, and the others about a history. */
export type Replay = { readonly field: string } | { readonly schedule: Schedule<unknown> };

type Edit = readonly [Path, Json?];

const MAX_BYTES = 1 << 20;
const Edits = t.array(t.array(t.unknown));
const Change = t.union([t.type({ spec: Edits }), t.type({ deletion: t.string })]);
const Rounds = t.array(
  t.type({ change: Change, passes: t.array(t.array(t.type({ kind: t.string }))), recovers: t.boolean }),
);
const Stored = t.union([t.type({ field: t.string }), t.type({ schedule: Rounds })]);

export function editsBetween(base: Json | undefined, spec: Json | undefined, path: Path): Edit[] {
  if (equal(base, spec)) return [];
  if (isList(base) && isList(spec) && spec.length >= base.length)
    return spec.flatMap((item, index) => editsBetween(base[index], item, [...path, index]));
  if (!isObject(base) || !isObject(spec)) return [spec === undefined ? [path] : [path, spec]];
  const keys = new Set([...Object.keys(base), ...Object.keys(spec)]);
  return [...keys].flatMap((key) => editsBetween(own(base, key), own(spec, key), [...path, key]));
}

function withSpecs(replay: Replay, convert: (spec: unknown) => unknown): Replay {
  if ("field" in replay) return replay;
  const converted = <T extends object>(holder: T): T =>
    "spec" in holder ? { ...holder, spec: convert(holder.spec) } : holder;
  const schedule = replay.schedule.map(({ change, passes, recovers }) => ({
    change: converted(change),
    passes: passes.map((faults) => faults.map(converted)),
    recovers,
  }));
  return { schedule };
}

export function encodeReplay(replay: Replay, base: JsonObject): string {
  const stored = withSpecs(replay, (spec) => editsBetween(base, spec as Json, []));
  // With a letter first, so that it never looks like a flag.
  return `h${deflateRawSync(JSON.stringify(stored)).toString("base64url")}`;
}

export function decodeReplay(word: string, base: JsonObject): Replay {
  try {
    const bytes = inflateRawSync(Buffer.from(word.slice(1), "base64url"), { maxOutputLength: MAX_BYTES });
    const stored: unknown = JSON.parse(bytes.toString());
    if (Stored.is(stored))
      return withSpecs(stored as Replay, (edits) =>
        withValues(
          base,
          (edits as Edit[]).map(([path, value]) => [path, value]),
        ),
      );
  } catch {
    // It is reported below.
  }
  throw new ThrownInputError("--replay is not a history that a check printed", "Copy the whole word.");
}

export interface ReplayCommand {
  readonly text: string;
  /** The variables whose values are left out. A replay takes those from its environment. */
  readonly withheld: readonly string[];
  readonly hasMaskedArgument: boolean;
}

/** The user's own command, with the history in place of what steers a search, and without credentials. */
export function replayCommand(
  args: readonly string[],
  programLength: number,
  word: string,
  keepsBudget: boolean,
): ReplayCommand {
  const [flags, program] = [args.slice(0, -programLength), args.slice(-programLength)];
  const steering = ["--replay", "--seed", "--junit", "--log", ...(keepsBudget ? [] : ["--budget"])];
  const withheld: string[] = [];
  const kept = flags.flatMap((flag, index) => {
    const previous = flags[index - 1] ?? "";
    if (flag === "--" || steering.includes(flag.replace(/=.*/s, "")) || steering.includes(previous)) return [];
    const [, start, name = "", value = ""] = /^(--env=|-e|)([^=]+)=(.*)$/s.exec(flag) ?? [];
    const isVariable = start !== "" || previous === "--env" || previous === "-e";
    if (!isVariable || credentialsIn(name, value).length === 0) return flag;
    withheld.push(name);
    return `${start}${name}`;
  });
  const credentials = credentialsOfWords(program);
  const masked = program.map((each, index) => (credentials[index] ?? []).reduce(withoutLast, each));
  const text = ["kubeplan", ...kept, "--replay", word, "--", ...masked].map(quoted).join(" ");
  return { text, withheld, hasMaskedArgument: credentials.flat().length > 0 };
}

/** A short value may also occur in the name of its flag. */
function withoutLast(word: string, value: string): string {
  const at = word.lastIndexOf(value);
  return at < 0 ? word : `${word.slice(0, at)}***${word.slice(at + value.length)}`;
}

const quoted = (word: string): string => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
