// Finds the branches of a `derive` without a cluster, by calling it with made-up answers.
import { toUndefined, tryCatch } from "fp-ts/lib/Option.js";
import type { Desired } from "../model/desired.js";
import { isObject, NONE, objectAt, sorted, stringAt, type Json } from "../model/json/json.js";
import type { Live } from "../model/live.js";
import type { ApiObject, KubeObject } from "../model/object.js";
import type { Ref } from "../model/ref.js";

export type Derive = NonNullable<Desired["derive"]>;

/** Made-up answers. Every object is there and ready, and has every field. */
export interface Guess {
  /** What a field is as text, unless `values` has it. */
  readonly text: string;
  readonly passed: boolean;
  /** By the paths of fields. */
  readonly values: ReadonlyMap<string, Json | undefined>;
}

/** What `derive` returned for a guess. */
export interface Branch {
  readonly guess: Guess;
  readonly returned: readonly Json[];
}

/** Each passes for several things: a name, a number, base64, base64 of JSON, a URL. */
const TEXTS = ["1111", "MTEx", "https://example.com"];
const LIKELY = [undefined, true, false, 0, 1, "True", "Ready", "Running", "Succeeded", "Bound", "Active"];
const MAX_CALLS = 2000;
const LONGEST_LIST = 16;

/** Asks the real questions, so that they are recorded, and gives the guess as their answers. */
export function probing(derive: Derive, guess: Guess, onRead: (path: string) => void = () => {}): Derive {
  const valueAt = (path: string): unknown => {
    onRead(path);
    if (guess.values.has(path)) return guess.values.get(path);
    return /\.length$|generation$/i.test(path) ? 1 : anything(path);
  };
  /** As text it is the guess's text, and as a list it has one item. */
  const anything = (path: string): unknown =>
    new Proxy(() => undefined, {
      apply: () => valueAt(`${path}.()`),
      get: (_, key) => {
        if (key === Symbol.iterator) return () => [valueAt(`${path}.0`)].values();
        if (key === "map" || key === "flatMap") return (each: () => unknown) => [valueAt(`${path}.0`)].flatMap(each);
        const isText = key === Symbol.toPrimitive || key === "toJSON" || key === "valueOf" || key === "toString";
        return isText ? () => guess.text : valueAt(`${path}.${String(key)}`);
      },
    });
  return (live) => {
    const hopeful: Live = {
      ...live,
      get: (ref) => (live.get(plain(ref)) ?? valueAt(`${ref.kind}/${ref.name}`)) as never,
      list: (selection) => {
        const length = Math.min(Number(valueAt(`${selection.kind}s.length`)) || 0, LONGEST_LIST);
        // Each length has paths of its own, since a gate may need both a count and a field.
        const items = Array.from({ length }, () => anything(`${length} ${selection.kind}s`));
        return [...live.list(plain(selection)), ...items] as never;
      },
      readiness: (ref) => ({ ...live.readiness(plain(ref)), state: "current" }),
      passed: () => guess.passed,
      previous: (at) => live.previous(plain(at)) ?? guess.text,
      result: ({ call }) => ({ value: valueAt(`call/${call}`) }) as never,
    };
    return plain(derive(hopeful)) as readonly KubeObject[];
  };
}

function plain<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}

/**
 * The guesses that make `derive` return or read something new. A comparison such as `phase === "Ready"` fails on a field
 * that is anything. So each field is also tried with likely values, those of the owner's spec and the function's own literals.
 */
export function branchesOf(derive: Derive, owner: ApiObject): readonly Branch[] {
  const literals = [...String(derive).matchAll(/[=!]==?\s*(?:(["'`])(.*?)\1|(\d+))/g)].map(
    ([, , text, digits]) => text ?? Number(digits),
  );
  const candidates = [...new Set([...literals, ...LIKELY, ...scalarsIn(owner.spec)])];
  const queue = TEXTS.flatMap((text) => [false, true].map((passed): Guess => ({ text, passed, values: new Map() })));
  const [branches, seen]: [Branch[], Set<string>] = [[], new Set()];
  for (let calls = 0; calls < MAX_CALLS && queue.length > 0; calls++) {
    const guess = queue.shift() as Guess;
    const read = new Set<string>();
    const call = probing(derive, guess, (path) => read.add(path));
    const result: unknown = toUndefined(tryCatch(() => call(emptyCluster(owner, guess.text))));
    const returned = Array.isArray(result) ? (result.flat(Infinity) as Json[]) : undefined;
    const traits = [...read, ...(returned ?? NONE).map(traitOf), `${returned?.map(traitOf).toSorted().join()}`];
    const isNew = traits.some((trait) => !seen.has(trait));
    if (returned !== undefined && (isNew || guess.values.size === 0)) branches.push({ guess, returned });
    if (!isNew) continue;
    for (const trait of traits) seen.add(trait);
    const leaves = sorted(read).filter(
      (path) => !guess.values.has(path) && ![...read].some((other) => other.startsWith(`${path}.`)),
    );
    // Two fields may be compared with each other, so all get one value together too.
    for (const paths of [...leaves.map((path) => [path]), ...(leaves.length > 1 ? [leaves] : [])])
      for (const value of candidates)
        queue.push({ ...guess, values: new Map([...guess.values, ...paths.map((path) => [path, value] as const)]) });
  }
  return branches;
}

function emptyCluster(owner: ApiObject, text: string): Live {
  return {
    owner,
    get: () => undefined,
    list: () => NONE,
    readiness: () => ({ state: "not-found", message: "it does not exist" }),
    passed: () => false,
    generated: () => text,
    previous: () => undefined,
    result: () => undefined,
  };
}

function scalarsIn(value: Json | undefined): readonly (Json | undefined)[] {
  if (typeof value !== "object" || value === null) return [value];
  return [
    ...(Array.isArray(value) ? [value.length] : NONE),
    ...Object.values(value).flatMap((each) => scalarsIn(each as Json)),
  ];
}

/** The object that a hold or a refusal is about. */
export function heldBy(item: Json): Ref | undefined {
  return isObject(item) && item.kind === undefined
    ? ((objectAt(item, "hold") ?? objectAt(item, "refuse")) as Ref | undefined)
    : undefined;
}

/** What matters about a returned item for rights and watches. */
function traitOf(item: Json): string {
  return ["kind", "call", "undo"].map((key) => stringAt(item, key)).join() + (heldBy(item)?.kind ?? "");
}
