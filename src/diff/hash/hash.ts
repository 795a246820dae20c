/*
 * A 128-bit structural hash of JSON. It detects change; it does not resist an adversary. It is part of the stored format.
 *
 * Each leaf is hashed together with its path, and the results are added. So the order of keys does not count, and a part
 * that many values share can be hashed once.
 */
import type { Json, JsonObject } from "../../model/json.js";
import { ANY } from "../../model/kinds/schema.js";
import { MAX_DEPTH, MAX_OBJECT_BYTES } from "../../model/limits.js";
import { isPlain } from "../../model/wire.js";
import { LITERAL, Sum, TEXT, type Lanes } from "./lanes.js";
import { Route } from "./route.js";
import { keepShapeOf } from "../../model/shapes.js";

/** 32 hex digits. */
export function hash(value: Json): string {
  return sumOf(value).toString();
}

export function sumOf(value: Json): Sum {
  const hasher = new Hasher(undefined, true);
  hasher.add(value, Route.root(ANY));
  return hasher.sum;
}

export class Hasher {
  readonly sum: Sum;
  readonly #isTrusting: boolean;
  #room = MAX_OBJECT_BYTES;

  /** One that is not trusting stops at anything but plain JSON within the limits. */
  constructor(start: Lanes | undefined, isTrusting: boolean) {
    this.sum = new Sum(start);
    this.#isTrusting = isTrusting;
  }

  /** Returns whether it went through. */
  add(value: Json | undefined, route: Route): boolean {
    if (typeof value === "string") {
      this.sum.addLeaf(route, TEXT, value);
      return (this.#room -= value.length + 1) >= 0 || this.#isTrusting;
    }
    if (!this.#isTrusting && (--this.#room < 0 || route.depth >= MAX_DEPTH)) return false;
    if (typeof value === "number" || typeof value === "boolean" || value === null)
      return this.#literal(String(value), route);
    if (typeof value !== "object") return this.#isTrusting;
    return Array.isArray(value) ? this.#list(value, route) : this.#map(value as JsonObject, route);
  }

  #list(list: readonly Json[], route: Route): boolean {
    for (let index = 0; index < list.length; index++) if (!this.add(list[index], route.item(index))) return false;
    return list.length > 0 || this.#literal("[]", route);
  }

  #map(map: JsonObject, route: Route): boolean {
    if (!this.#isTrusting && !isPlain(map)) return false;
    let child: Route | undefined;
    for (const key in map) {
      const value = map[key];
      if (value === undefined && this.#isTrusting) continue;
      if (!this.add(value, (child = route.child(key, child)))) return false;
    }
    return child !== undefined || this.#literal("{}", route);
  }

  #literal(text: string, route: Route): true {
    this.sum.addLeaf(route, LITERAL, text);
    return true;
  }
}

keepShapeOf(new Hasher(undefined, true));
