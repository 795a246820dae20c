// Files whose reading was taken from kubectl. test/cluster/files.test.ts checks that kubectl still agrees.
import type { Json } from "../../../src/model/json/json.js";

const HEAD = "apiVersion: example.com/v1\nkind: Sample\nmetadata:\n  name: a\n";

/** A manifest whose fifth line is the first of `body`. */
export const manifest = (body: string): string => `${HEAD}${body}\n`;

export const sample = (name: string, rest: object = {}): object => ({
  apiVersion: "example.com/v1",
  kind: "Sample",
  metadata: { name },
  ...rest,
});

const json = (name: string, rest?: object): string => JSON.stringify(sample(name, rest));
const yaml = (name: string): string => HEAD.replace("name: a", `name: ${name}`);

/** What follows `value: `, and what it means. */
export const VALUES: readonly (readonly [text: string, value: Json])[] = [
  ["0644", 420],
  ["0o644", 420],
  ["0x1F", 31],
  ["-0b101", -5],
  ["089", 89],
  ["1_000", 1000],
  ["+12", 12],
  ["1e3", 1000],
  ["1.", 1],
  [".5", 0.5],
  ["1.10", 1.1],
  ["1e999", "1e999"],
  ["0x", "0x"],
  ["1.2.3", "1.2.3"],
  ["9007199254740991", 9007199254740991],
  ["yes", true],
  ["Off", false],
  ["n", false],
  ["yEs", "yEs"],
  ["'yes'", "yes"],
  ["~", null],
  ["", null],
  ["=", "="],
  ["<<", "<<"],
  ["2024-01-02", "2024-01-02"],
  ["2024-01-02T03:04:05Z", "2024-01-02T03:04:05Z"],
  ["12:30:45", "12:30:45"],
  ["!!str 12", "12"],
  ["!!str", ""],
  ['!!int "12"', 12],
  ["!!float 1", 1],
  ["!!binary aGk=", "hi"],
  ["!custom 12", "12"],
  ["!!set {a, b}", { a: null, b: null }],
  ["\"it\\'s \\\\'\"", "it's \\'"],
  ['"\\x41\\u00e9\\N"', "Aé\u0085"],
  ['"a\\\n\n  b"', "a\nb"],
  ['"a"#comment', "a"],
  ["[a]#comment", ["a"]],
  ["\n\n#comment\n  a\nnext: 1", "a"],
  ["\n- k:\n#comment\n    a\n- b", [{ k: "a" }, "b"]],
  ["[[a]\n# comment\n, b]", [["a"], "b"]],
  ["[a\n# comment\n]", ["a"]],
  ["a#b #c", "a#b"],
  ["a\t# comment", "a"],
  ["\ta", "a"],
  ["café 🙂", "café 🙂"],
  ["a\n  b\n\n  c", "a b\nc"],
  ['"a\nb\n"\nnext: 1', "a b "],
  ["'a\n\n'\nnext: 1", "a\n"],
  ["\n  inner: 'a\n\n  '\n  next: 1", { inner: "a\n", next: 1 }],
  ['\n- "a\nb: c"\n- d', ["a b: c", "d"]],
  ["[a,\nb,\n]", ["a", "b"]],
  ["\n  inner: {\n  a: [1,\n2]\n}\n  next: 1", { inner: { a: [1, 2] }, next: 1 }],
  ["|\n  a\n   b\n\n", "a\n b\n"],
  ["|+\n  a\n", "a\n\n"],
  ["|2+\n", "\n"],
  ["|2-\n   a", " a"],
  [">\n  a\n  b\n\n  c", "a b\nc\n"],
  ["|\n  # not a comment\n  --- nor a separator", "# not a comment\n--- nor a separator\n"],
  [
    "{80: a, 0x10: b, 1.50: c, on: d, 1e7: e, 0.00001: f}",
    { 80: "a", 16: "b", 1.5: "c", true: "d", "1e+07": "e", "1e-05": "f" },
  ],
  ["{12345678901234567: a}", { "12345678901234567": "a" }],
  ["{a: 1, a: 2}", { a: 2 }],
  ["{a: {x: 1}, a: {z: 2}}", { a: { z: 2 } }],
  ["{__proto__: {a: 1}, constructor: 2}", JSON.parse('{"__proto__": {"a": 1}, "constructor": 2}') as Json],
  ["{<<: {a: 1, b: 1}, b: 2}", { a: 1, b: 2 }],
  ["{b: 2, <<: {b: 1}}", { b: 1 }],
  ["{<<: [{a: 1}, {a: 2, b: 2}]}", { a: 1, b: 2 }],
  ['{"<<": {a: 1}}', { "<<": { a: 1 } }],
  ["[&x {a: 1}, {<<: *x, b: 2}]", [{ a: 1 }, { a: 1, b: 2 }]],
  ["[&x 1, &l [*x], &x 2, *l, *x]", [1, [1], 2, [1], 2]],
  ["[&k a, {*k : 1}]", ["a", { a: 1 }]],
];

const utf16 = (text: string): Buffer => Buffer.from(`\uFEFF${text}`, "utf16le");
const TEXT = "value: |\n  é\n  b";
const WITH_TEXT = [sample("a", { value: "é\nb\n" })];
const [A, B] = [sample("a"), sample("b")];

/** Whole files, and the objects in them. */
export const FILES: readonly (readonly [name: string, content: string | Buffer, objects: readonly object[]])[] = [
  ["empty documents", `---\n---\n# only a comment\n---\n${yaml("a")}---\n\n---\nnull\n---\n${yaml("b")}---`, [A, B]],
  ["helm template", `---\n# Source: a.yaml\n${yaml("a")}--- # next\n# Source: b.yaml\n${yaml("b")}`, [A, B]],
  ["end markers", `${yaml("a")}...\n---\n${yaml("b")}...\n`, [A, B]],
  ["an indented document", yaml("a").replaceAll(/^(?=.)/gm, "  "), [A]],
  ["no last newline", manifest(TEXT).trimEnd(), WITH_TEXT],
  ["CRLF", `${manifest(TEXT)}---\n${yaml("b")}`.replaceAll("\n", "\r\n"), [...WITH_TEXT, B]],
  ["CR", manifest(TEXT).replaceAll("\n", "\r"), WITH_TEXT],
  ["a byte order mark", `\uFEFF${manifest(TEXT)}`, WITH_TEXT],
  ["files with byte order marks, joined", `\uFEFF${yaml("a")}---\n\uFEFF${yaml("b")}`, [A, B]],
  ["UTF-16LE", utf16(manifest(TEXT).replaceAll("\n", "\r\n")), WITH_TEXT],
  ["UTF-16BE", utf16(manifest(TEXT)).swap16(), WITH_TEXT],
  ["JSON in UTF-16", utf16(json("a")), [A]],
  ["JSON objects in a row", `\n ${json("a", { value: '}"{\\' })}${json("b")}\n`, [sample("a", { value: '}"{\\' }), B]],
  ["JSON indented with tabs", JSON.stringify(A, undefined, "\t"), [A]],
  ["JSON with separators", `${json("a")}\n---\n${json("b")}\n`, [A, B]],
  ["JSON, then YAML", `${json("a")}\n---\n${yaml("b")}`, [A, B]],
  ["JSON with a trailing comma", json("a").replace(/}$/, ",}"), [A]],
  ["flow YAML", "{apiVersion: example.com/v1, kind: Sample, metadata: {name: a}}", [A]],
  ["a List", `apiVersion: v1\nkind: List\nitems:\n- ${json("a")}\n- ${json("b")}\n`, [A, B]],
  ["a typed list", "apiVersion: example.com/v1\nkind: SampleList\nitems:\n- metadata: {name: a}\n", [A]],
  ["an empty list", `apiVersion: v1\nkind: List\nitems:\n---\n${yaml("a")}`, [A]],
];

/** Files that kubectl refuses too, with the line and the words of our message. */
export const BROKEN: readonly (readonly [name: string, content: string, line: number, words: string])[] = [
  ["a tab as indentation", manifest("data:\n\tkey: hunter2"), 6, "tab"],
  ["a colon in a value", manifest("key: hunter2: x"), 5, '": "'],
  ["an open quote", manifest('key: "hunter2\nnext: 1\nlast: 2'), 5, "quote"],
  ["an open bracket", manifest("key: [hunter2"), 5, "bracket"],
  ["a no-break space", manifest("key:\u00a0hunter2\nnext: 1"), 5, "no-break"],
  ["a code fence", `\`\`\`yaml\n${manifest("```")}`, 1, "Markdown"],
  ["a comment in JSON", '// hunter2\n{\n"kind": "Secret"\n}', 1, "comments"],
  ["a bad escape", manifest('key: "\\hunter2"'), 5, "backslash"],
  ["a reserved character", manifest("key: @hunter2"), 5, "reserved"],
  ["a bad block header", manifest("key: |hunter2"), 5, "invalid YAML"],
  ["an unknown alias", manifest("key: *hunter2"), 5, "anchor"],
  ["an anchor within itself", manifest("key: &hunter2 [*hunter2]"), 5, "itself"],
  ["a wrong tag", manifest("key: !!int hunter2"), 5, "tag"],
  ["a merge of text", manifest("<<: hunter2"), 5, "merge"],
  ["a null key", manifest("~: hunter2"), 5, "key"],
  ["an unrendered template", manifest("key: {{ hunter2 }}"), 5, "template"],
  ["infinity", manifest("key: .inf"), 5, "infinity"],
  ["a control character", manifest("key: hunter2\u001b"), 5, "control"],
  ["text after a separator", manifest("--- hunter2"), 5, "---"],
  ["a document that is text", manifest("---\nhunter2"), 6, "found a string"],
  ["a fault in a later document", `${yaml("a")}---\n${manifest("key: @hunter2")}`, 10, "reserved"],
  ["JSON without a comma", '{\n"kind": "Secret",\n"a": "hunter2"\n"b": 1\n}', 4, "comma"],
];
