// What a walk needs to know about a path, worked out once for all the objects that have that path.
import { childSchema, itemSchema, type Schema } from "../../model/kinds/schema.js";
import { cached } from "../../model/cache.js";
import { memberOf } from "../field-set.js";
import { START, stepA, stepB, stepC, stepD, Sum, TEXT, type Lanes } from "./lanes.js";

const MAX_ROUTES = 20_000;
const MAX_KEPT_INDEX = 64;
const MAX_KEPT_KEY = 320;

let roots = new WeakMap<Schema, Route>();
let kept = 0;

const hashOfKey = cached((key): Lanes => new Sum().addLeaf(START, TEXT, key));

export class Route implements Lanes {
  /** The hash of the path. */
  readonly a: number = 0;
  readonly b: number = 0;
  readonly c: number = 0;
  readonly d: number = 0;
  readonly depth: number = 0;
  readonly key: string;
  /** The key as `managedFields` spells it. */
  readonly member: string;
  readonly schema: Schema;
  /** Whether it stays for later walks. */
  readonly #isKept: boolean;
  #children: Map<string, Route> | undefined;
  #items: Route[] | undefined;
  /** Maps at one path mostly have their keys in one order, so the last order is tried before any lookup. */
  #first: Route | undefined;
  #next: Route | undefined;

  private constructor(schema: Schema, parent: Route | undefined, key: string, word: Lanes, isKept: boolean) {
    const { a, b, c, d } = parent ?? START;
    this.a = stepA(a, word.a);
    this.b = stepB(b, word.b);
    this.c = stepC(c, word.c);
    this.d = stepD(d, word.d);
    this.depth = parent === undefined ? 0 : parent.depth + 1;
    this.key = key;
    this.member = memberOf(key);
    this.schema = schema;
    this.#isKept = isKept;
    if (isKept) kept++;
  }

  static root(schema: Schema): Route {
    if (kept >= MAX_ROUTES) [roots, kept] = [new WeakMap(), 0];
    let root = roots.get(schema);
    if (root === undefined) roots.set(schema, (root = new Route(schema, undefined, "", hashOfKey(""), true)));
    return root;
  }

  /** `previous` is what this gave for the key before: `for (const key in map) route = parent.child(key, route)`. */
  child(key: string, previous: Route | undefined): Route {
    const guess = previous === undefined ? this.#first : previous.#next;
    return guess !== undefined && guess.key === key ? guess : this.#find(key, previous);
  }

  item(index: number): Route {
    return (this.#items !== undefined && index < this.#items.length && this.#items[index]) || this.#addItem(index);
  }

  #find(key: string, previous: Route | undefined): Route {
    let child = this.#children?.get(key);
    if (child === undefined) {
      const isKept = this.#isKept && kept < MAX_ROUTES && key.length <= MAX_KEPT_KEY;
      child = new Route(childSchema(this.schema, key), this, key, hashOfKey(key), isKept);
      if (!isKept) return child;
      (this.#children ??= new Map()).set(key, child);
    }
    if (previous === undefined) this.#first = child;
    else previous.#next = child;
    return child;
  }

  #addItem(index: number): Route {
    const isKept = this.#isKept && kept < MAX_ROUTES && index < MAX_KEPT_INDEX;
    const item = new Route(itemSchema(this.schema), this, "", { a: index, b: index, c: index, d: index }, isKept);
    if (isKept) (this.#items ??= [])[index] = item;
    return item;
  }
}
