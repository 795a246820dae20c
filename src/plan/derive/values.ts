// The generated values that one call of `derive` asks for.
import { left, right } from "fp-ts/lib/Either.js";
import { textFromBase64 } from "../../model/base64.js";
import type { Checked } from "../../model/decode/input-error.js";
import { PREVIOUS_PREFIX, setOf } from "../../model/format.js";
import { stringAt } from "../../model/json/json.js";
import type { Generated, Live } from "../../model/live.js";
import type { ApiObject } from "../../model/object.js";
import { describe, keyOf, sameIdentity, type Identity } from "../../model/ref.js";
import type { Context } from "../input/context.js";
import { namesOwner } from "../input/marks.js";
import { resolveRef } from "../input/refs.js";
import { wasOurs } from "../input/was-ours.js";
import { madeFor, storedValue, type Value } from "./generated.js";

/** Where a generated value is stored. */
export interface ValueKey {
  readonly secret: Identity;
  readonly key: string;
}

type Named = Parameters<Live["previous"]>[0];

export function valueKeyOf({ secret: name, namespace, key }: Named, context: Context): ValueKey {
  return { secret: resolveRef({ apiVersion: "v1", kind: "Secret", namespace, name }, context), key };
}

export function isSameValue(one: ValueKey, other: ValueKey): boolean {
  return one.key === other.key && sameIdentity(one.secret, other.secret);
}

/** What has been decided about the rotations that are due. */
export interface Rotations {
  /** These do not happen yet. */
  readonly withheld?: readonly ValueKey[];
  /** These happen, and the value that each replaces is kept as the previous one. */
  readonly rotating?: readonly ValueKey[];
}

/** What `Values` needs from the `Questions` that it serves. */
interface Source {
  readonly read: (secret: Identity) => ApiObject | undefined;
  readonly make: (asked: Generated, secret: Identity) => Value;
}

const idOf = ({ secret, key }: ValueKey): string => `${keyOf(secret)} ${key}`;

export class Values {
  /** The stored values that get a new one. */
  readonly rotations: ValueKey[] = [];
  /** The values that the user has supplied, and that were to be rotated. */
  readonly unrotated: ValueKey[] = [];
  /** The values that are taken to be made for the `rotate` text, since nothing says for which they were. */
  readonly undated: ValueKey[] = [];
  /** The values that the user once supplied, and that are gone. A new one would not open what they did. */
  readonly withdrawn: ValueKey[] = [];
  askedForPrevious = false;
  readonly #values = new Map<string, Value>();
  readonly #rotateTexts = new Map<string, string>();
  readonly #context: Context;
  readonly #decided: Rotations;
  readonly #source: Source;

  constructor(context: Context, decided: Rotations, source: Source) {
    this.#context = context;
    this.#decided = decided;
    this.#source = source;
  }

  /** Each value, and beside one that is rotated the previous one, if that is kept. */
  get all(): readonly Value[] {
    return [...this.#values.values()].flatMap((value) => {
      const live = this.#context.view.held(value.secret);
      const earlier = storedPrevious(value, live);
      const isKept = earlier !== undefined || this.#isAmong("rotating", value);
      const previous = value.isNew && isKept ? storedValue({ key: value.key }, value.secret, live) : earlier;
      return previous === undefined
        ? value
        : [value, { ...previous, key: PREVIOUS_PREFIX + value.key, keep: value.keep }];
    });
  }

  generated(asked: Generated): Checked<string> {
    const at = valueKeyOf(asked, this.#context);
    const value = this.#values.get(idOf(at)) ?? this.#first(asked, at);
    const rotate = this.#rotateTexts.get(idOf(at)) ?? (asked.rotate || value.rotate);
    if (asked.rotate && asked.rotate !== rotate) {
      const cause = `an earlier call for the key ${asked.key} has another \`rotate\``;
      const remedy = "Ask once, and use the value twice.";
      return left([{ code: "conflict", at: ["derive"], object: describe(at.secret), cause, remedy }]);
    }
    this.#rotateTexts.set(idOf(at), rotate);
    // If any caller says that the value opens data, it is kept.
    this.#values.set(idOf(at), { ...value, keep: value.keep || asked.keep !== false });
    return right(textFromBase64(value.encoded));
  }

  previous(named: Named): string | undefined {
    this.askedForPrevious = true;
    const at = valueKeyOf(named, this.#context);
    const key = this.#isAmong("rotating", at) ? at.key : PREVIOUS_PREFIX + at.key;
    const encoded = stringAt(this.#source.read(at.secret), "data", key);
    return encoded === undefined ? undefined : textFromBase64(encoded);
  }

  hasPrevious(at: ValueKey): boolean {
    return storedPrevious(at, this.#context.view.held(at.secret)) !== undefined;
  }

  #first(asked: Generated, at: ValueKey): Value {
    const live = this.#source.read(at.secret);
    const present = storedValue({ ...asked, rotate: undefined }, at.secret, live);
    const isForeign = live === undefined || !isOurs(live, this.#context);
    if (isForeign && present === undefined && wasSupplied(at, this.#context)) {
      this.withdrawn.push(at);
      return { ...at, encoded: "", rotate: asked.rotate ?? "", isNew: false, keep: true, isSupplied: true };
    }
    if (isForeign && present !== undefined) {
      if (asked.rotate) this.unrotated.push(at);
      return { ...present, rotate: asked.rotate ?? "", isSupplied: true };
    }
    if (asked.rotate && present !== undefined && madeFor(at.key, live) === undefined) this.undated.push(at);
    const stored = this.#isAmong("withheld", at) ? present : storedValue(asked, at.secret, live);
    if (stored === undefined && present !== undefined) this.rotations.push(at);
    return stored ?? this.#source.make(asked, at.secret);
  }

  #isAmong(decision: keyof Rotations, at: ValueKey): boolean {
    return this.#decided[decision]?.some((each) => isSameValue(each, at)) === true;
  }
}

function storedPrevious({ secret, key }: ValueKey, live: ApiObject | undefined): Value | undefined {
  return storedValue({ key: PREVIOUS_PREFIX + key }, secret, live);
}

function wasSupplied({ secret, key }: ValueKey, { owner }: Context): boolean {
  return owner.records.supplied.some(([place, name]) => place === keyOf(secret) && name === key);
}

function isOurs(live: ApiObject, context: Context): boolean {
  const set = setOf(live);
  // Left as the user's, it would go with the owner.
  if (set === undefined) return wasOurs(live, context) || (context.policy.adopt === true && namesOwner(live, context));
  return set === context.owner.setId || namesOwner(live, context);
}
