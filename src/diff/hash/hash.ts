/*
 * A 128-bit structural hash of JSON. It detects change; it does not resist an adversary. It is part of the stored format.
 *
 * Each leaf is hashed together with its path, and the results are added. So the order of keys does not count, and a part
 * that many values share can be hashed once.
 */
import type { Json, JsonObject } from "../../model/json/json.js";
import { ANY } from "../../model/kinds/schema.js";
import { MAX_DEPTH, MAX_OBJECT_BYTES } from "../../model/decode/limits.js";
import { isPlain } from "../../model/decode/wire.js";
import { LITERAL, Sum, TEXT, type Lanes } from "./lanes.js";
import { Route } from "./route.js";
import { keepShapeOf } from "../../model/shapes.js";

/** 32 hex digits. */
export function hash(value: Json): string {
  return sumOf(value).toString();
}

export function sumOf(value: Json): Sum {
  const hasher = Hasher.forJson();
  hasher.add(value, Route.root(ANY));
  return hasher.sum;
}

export class Hasher {
  readonly sum: Sum;
  readonly #isWary: boolean;
  #room = MAX_OBJECT_BYTES;

  private constructor(sum: Sum, isWary: boolean) {
    this.sum = sum;
    this.#isWary = isWary;
  }

  static forJson(): Hasher {
    return new Hasher(new Sum(), false);
  }

  /** Goes on from `start`, and stops at anything but plain JSON within the limits. */
  static forUnchecked(start: Lanes): Hasher {
    return new Hasher(new Sum(start), true);
  }

  /** Returns whether it went through. */
  add(value: Json | undefined, route: Route): boolean {
    if (!this.#hasRoom(typeof value === "string" ? value.length + 1 : 1)) return false;
    if (typeof value === "string") return this.#leaf(TEXT, value, route);
    if (typeof value === "number" || typeof value === "boolean" || value === null)
      return this.#leaf(LITERAL, String(value), route);
    if (typeof value !== "object") return !this.#isWary;
    if (this.#isWary && route.depth >= MAX_DEPTH) return false;
    return Array.isArray(value) ? this.#list(value, route) : this.#map(value as JsonObject, route);
  }

  #hasRoom(bytes: number): boolean {
    return !this.#isWary || (this.#room -= bytes) >= 0;
  }

  #list(list: readonly Json[], route: Route): boolean {
    for (let index = 0; index < list.length; index++) if (!this.add(list[index], route.item(index))) return false;
    return list.length > 0 || this.#leaf(LITERAL, "[]", route);
  }

  #map(map: JsonObject, route: Route): boolean {
    if (this.#isWary && !isPlain(map)) return false;
    let child: Route | undefined;
    for (const key in map) {
      const value = map[key];
      if (value === undefined && !this.#isWary) continue;
      if (!this.#hasRoom(key.length) || !this.add(value, (child = route.child(key, child)))) return false;
    }
    return child !== undefined || this.#leaf(LITERAL, "{}", route);
  }

  #leaf(type: number, text: string, route: Route): true {
    this.sum.addLeaf(route, type, text);
    return true;
  }
}

keepShapeOf(Hasher.forJson());
