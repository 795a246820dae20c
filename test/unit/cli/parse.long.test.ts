import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { objectsIn } from "../../../src/cli/read/lists.js";
import { parseDocuments } from "../../../src/cli/read/parse.js";
import { ThrownInputError } from "../../../src/cli/errors.js";
import type { InputError } from "../../../src/model/decode/input-error.js";
import { MAX_DEPTH } from "../../../src/model/decode/wire.js";
import { BROKEN, FILES, manifest, sample, VALUES } from "./samples.js";

function read(content: string | Buffer, warnings: InputError[] = []) {
  return parseDocuments(Buffer.from(content), "in.yaml", (warning) => warnings.push(warning)).flatMap(objectsIn);
}

function errorOf(content: string | Buffer): ThrownInputError | undefined {
  try {
    read(content);
    return undefined;
  } catch (error) {
    if (error instanceof ThrownInputError) return error;
    throw error;
  }
}

test.each(VALUES)("value: %j", (text, value) => {
  expect(JSON.stringify(read(manifest(`value: ${text}`))[0]?.value.value)).toBe(JSON.stringify(value));
});

test.each(FILES)("reads %s", (_, content, objects) => {
  const warnings: InputError[] = [];
  expect(read(content, warnings).map(({ value }) => value)).toEqual(objects);
  expect(warnings).toEqual([]);
});

test.each(BROKEN)("refuses %s by line, without quoting it", (_, content, line, words) => {
  const error = errorOf(content)?.error;
  expect(error).toMatchObject({ at: [`in.yaml:${line}`], cause: expect.stringContaining(words) });
  expect(JSON.stringify(error)).not.toContain("hunter2");
});

describe("lines", () => {
  const lines = (content: string): number[] => read(content).map(({ line }) => line);

  test("of YAML documents and list items", () => {
    expect(lines("# a\nkind: A\nx: 'a\n\n'\n---\n\nkind: List\nitems:\n- kind: B\n  x: 1\n- kind: C\n")).toEqual([
      2, 10, 12,
    ]);
  });

  test("of JSON values and list items", () => {
    expect(lines('\n{"kind": "A"}\n{"x": [{}],\n"items": [\n{"a": [{}]},\n{}]}\n[\n{}]')).toEqual([2, 5, 6, 8]);
  });
});

describe("warns where kubectl loses something in silence", () => {
  test.each([
    ["bytes that are not UTF-8", Buffer.from(manifest("value: é"), "latin1"), 5, sample("a", { value: "\uFFFD" })],
    ["a document without a separator", manifest("...\nkind: Lost"), 6, sample("a")],
  ])("%s", (_, content, line, object) => {
    const warnings: InputError[] = [];
    expect(read(content, warnings).map(({ value }) => value)).toEqual([object]);
    expect(warnings.map(({ at }) => at)).toEqual([[`in.yaml:${line}`]]);
  });
});

describe("limits", () => {
  const nested = (depth: number): string => "[".repeat(depth) + "]".repeat(depth);

  test.each([
    ["YAML", (depth: number) => `a: ${nested(depth - 1)}`],
    ["block YAML", (depth: number) => `a:\n${"- ".repeat(depth - 1)}x`],
    ["JSON", (depth: number) => `{"a": ${nested(depth - 1)}}`],
  ])("nesting in %s", (_, ofDepth) => {
    expect(errorOf(ofDepth(MAX_DEPTH))).toBeUndefined();
    expect(errorOf(ofDepth(1_000_000))?.message).toContain("nested");
  });

  test("nesting built from aliases", () => {
    const links = Array.from({ length: 300 }, (_, index) => `a${index + 1}: &a${index + 1} [*a${index}]`);
    expect(errorOf(`a0: &a0 []\n${links.join("\n")}`)?.message).toContain("nested");
  });

  test("aliases that multiply", () => {
    const levels = Array.from({ length: 30 }, (_, index) => `a${index + 1}: &a${index + 1} [*a${index}, *a${index}]`);
    expect(errorOf(`a0: &a0 []\n${levels.join("\n")}`)?.message).toContain("aliases expand");
  });

  test("aliases share one allowance for the file", () => {
    const document = `a: &a ${"x".repeat(100_000)}\nb: [${"*a, ".repeat(100)}]\n`;
    expect(errorOf(document)).toBeUndefined();
    expect(errorOf(`${document}---\n${document}`)?.message).toContain("aliases expand");
  });

  test("the size of a YAML document", () => {
    expect(errorOf(`a: ${"x".repeat(17 * 2 ** 20)}`)?.message).toContain("larger than 16 MiB");
    expect(errorOf(`a: 1${"\n".repeat(3_000_000)}`)?.message).toContain("tokens");
  });

  test.each(["a:\n  9007199254740993", '{"a":\n-9223372036854775807}'])(
    "an integer that would be rounded: %j",
    (text) => {
      expect(errorOf(text)).toMatchObject({ message: expect.stringContaining("2^53"), error: { at: ["in.yaml:2"] } });
    },
  );

  test("long digits that are no integer, or that survive", () => {
    const text = '{"a": "9007199254740993", "b": 0.9007199254740993, "c": 9223372036854776000}';
    expect(read(text)[0]?.value).toEqual(JSON.parse(text));
  });
});

test("a damaged file is read or refused, and its text is never quoted", () => {
  const pieces = [
    ..."\"'[]{}:,&*!|>#%@?\\\t\r\n -".split(""),
    "\n---\n",
    "\n...\n",
    "<<: ",
    ": ",
    "- ",
    "hunter2",
    "!!binary ",
  ];
  const original = fc.constantFrom(manifest("data:\n  a: hunter2\n  b: [hunter2]"), '{"data": {"a": "hunter2"}}');
  const edits = fc.array(fc.tuple(fc.nat(100), fc.constantFrom(...pieces)), { minLength: 1, maxLength: 6 });
  const property = fc.property(original, edits, (text, inserts) => {
    const damaged = inserts.reduce((whole, [at, piece]) => whole.slice(0, at) + piece + whole.slice(at), text);
    expect(JSON.stringify(errorOf(damaged)?.error ?? "")).not.toContain("hunter2");
  });
  fc.assert(property, { numRuns: 3000 });
});
