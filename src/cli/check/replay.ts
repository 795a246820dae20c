// A failure's history as one word, for the command that replays it. A spec is stored as its differences from the
// sample, so the word is short and holds none of the sample's values.
import { deflateRawSync, inflateRawSync } from "node:zlib";
import * as t from "io-ts";
import { withValues } from "../../model/json/edit.js";
import { equal, isList, isObject, own, type Json, type JsonObject, type Path } from "../../model/json/json.js";
import { CREDENTIAL } from "../../testing/arbitraries/schema/variations.js";
import type { Schedule } from "../../testing/faults/fault.js";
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

/** The user's own command, with the history in place of what steers a search. */
export function replayCommand(args: readonly string[], programLength: number, word: string): string {
  const [flags, program] = [args.slice(0, -programLength), args.slice(-programLength)];
  const isSteering = (flag = ""): boolean => /^--(?:replay|seed|budget|junit|log)(?:=|$)/.test(flag);
  const kept = flags.flatMap((flag, index) => {
    const previous = flags[index - 1];
    if (flag === "--" || isSteering(flag) || (isSteering(previous) && !previous?.includes("="))) return [];
    const [, start, name = ""] = /^(--env=|-e|)([^=]+)=/.exec(flag) ?? [];
    const isVariable = start !== "" || previous === "--env" || previous === "-e";
    // The replay then takes the value from the environment.
    return isVariable && CREDENTIAL.test(name) ? `${start}${name}` : flag;
  });
  return ["kubeplan", ...kept, "--replay", word, "--", ...program].map(quoted).join(" ");
}

const quoted = (word: string): string => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
