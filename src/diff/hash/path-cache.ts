// Cache: the hash, the schema and the `managedFields` name of each field path, shared by all objects with that path.
// test/property/caches.test.ts checks that these equal what is worked out afresh, also once the cache is full.
import { childSchema, itemSchema, type Schema } from "../../model/kinds/schema.js";
import { cached } from "../../model/cache.js";
import { memberOf } from "../field-set.js";
import { START, stepA, stepB, stepC, stepD, Sum, TEXT, type HashState } from "./sum.js";

const MAX_PATHS = 20_000;
const MAX_KEPT_INDEX = 64;
const MAX_KEPT_KEY = 320;
/** Beyond this many, the keys of one map are data that will not come up again, and would only push field names out. */
const MAX_KEPT_CHILDREN = 256;

let roots = new WeakMap<Schema, CachedPath>();
let kept = 0;

const hashAfresh = (key: string): HashState => new Sum().addLeaf(START, TEXT, key);
const hashOfKey = cached(hashAfresh);

export class CachedPath implements HashState {
  /** The hash of the path. */
  readonly a: number = 0;
  readonly b: number = 0;
  readonly c: number = 0;
  readonly d: number = 0;
  readonly depth: number = 0;
  readonly key: string;
  /** The key as `managedFields` writes it. */
  readonly member: string;
  readonly schema: Schema;
  /** Whether it is in the cache. Once that is full, further paths are made for one use. */
  readonly #isKept: boolean;
  #children: Map<string, CachedPath> | undefined;
  #items: CachedPath[] | undefined;
  /** Maps at one path mostly have their keys in one order, so the last order is tried before any lookup. */
  #first: CachedPath | undefined;
  #next: CachedPath | undefined;

  private constructor(
    schema: Schema,
    parent: CachedPath | undefined,
    key: string,
    word: HashState,
    isKept: boolean,
    member = memberOf(key),
  ) {
    const { a, b, c, d } = parent ?? START;
    this.a = stepA(a, word.a);
    this.b = stepB(b, word.b);
    this.c = stepC(c, word.c);
    this.d = stepD(d, word.d);
    this.depth = parent === undefined ? 0 : parent.depth + 1;
    this.key = key;
    this.member = member;
    this.schema = schema;
    this.#isKept = isKept;
    if (isKept) kept++;
  }

  static root(schema: Schema): CachedPath {
    if (kept >= MAX_PATHS) [roots, kept] = [new WeakMap(), 0];
    let root = roots.get(schema);
    if (root === undefined) roots.set(schema, (root = new CachedPath(schema, undefined, "", hashOfKey(""), true)));
    return root;
  }

  /** `previous` is what this gave for the key before: `for (const key in map) path = parent.child(key, path)`. */
  child(key: string, previous: CachedPath | undefined): CachedPath {
    const guess = previous === undefined ? this.#first : previous.#next;
    return guess !== undefined && guess.key === key ? guess : this.#find(key, previous);
  }

  item(index: number): CachedPath {
    return (this.#items !== undefined && index < this.#items.length && this.#items[index]) || this.#addItem(index);
  }

  #find(key: string, previous: CachedPath | undefined): CachedPath {
    let child = this.#children?.get(key);
    if (child === undefined) {
      if (this.#children !== undefined && this.#children.size >= MAX_KEPT_CHILDREN)
        return new CachedPath(childSchema(this.schema, key), this, key, hashAfresh(key), false, `f:${key}`);
      const isKept = this.#isKept && kept < MAX_PATHS && key.length <= MAX_KEPT_KEY;
      child = new CachedPath(childSchema(this.schema, key), this, key, hashOfKey(key), isKept);
      if (!isKept) return child;
      (this.#children ??= new Map()).set(key, child);
    }
    if (previous === undefined) this.#first = child;
    else previous.#next = child;
    return child;
  }

  #addItem(index: number): CachedPath {
    const isKept = this.#isKept && kept < MAX_PATHS && index < MAX_KEPT_INDEX;
    const item = new CachedPath(itemSchema(this.schema), this, "", { a: index, b: index, c: index, d: index }, isKept);
    if (isKept) (this.#items ??= [])[index] = item;
    return item;
  }
}
