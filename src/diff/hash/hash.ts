/*
 * A 128-bit structural hash of JSON. It detects change; it does not resist an adversary. It is part of the stored format.
 *
 * Each leaf is hashed together with its path, and the results are added. So the order of keys does not count, and a part
 * that many values share can be hashed once.
 */
import type { Json, JsonObject } from "../../model/json/json.js";
import { ANY } from "../../model/kinds/schema.js";
import { isPlain, MAX_DEPTH, MAX_OBJECT_BYTES } from "../../model/decode/wire.js";
import { LITERAL, Sum, TEXT, type HashState } from "./sum.js";
import { CachedPath } from "./path-cache.js";
import { keepShapeOf } from "../../model/shapes.js";

/** 32 hex digits. */
export function hash(value: Json): string {
  return sumOf(value).toString();
}

export function sumOf(value: Json): Sum {
  const hasher = Hasher.forJson();
  hasher.add(value, CachedPath.root(ANY));
  return hasher.sum;
}

export class Hasher {
  readonly sum: Sum;
  readonly #isUnchecked: boolean;
  #room = MAX_OBJECT_BYTES;

  private constructor(sum: Sum, isUnchecked: boolean) {
    this.sum = sum;
    this.#isUnchecked = isUnchecked;
  }

  static forJson(): Hasher {
    return new Hasher(new Sum(), false);
  }

  /** Adds to `start`, and stops at anything but plain JSON within the limits. */
  static forUnchecked(start: HashState): Hasher {
    return new Hasher(new Sum(start), true);
  }

  /** Returns false if it stopped early, which only a hasher from `forUnchecked` does. */
  add(value: Json | undefined, path: CachedPath): boolean {
    if (!this.#hasRoom(typeof value === "string" ? value.length + 1 : 1)) return false;
    if (typeof value === "string") return this.#leaf(TEXT, value, path);
    if (typeof value === "number" || typeof value === "boolean" || value === null)
      return this.#leaf(LITERAL, String(value), path);
    if (typeof value !== "object") return !this.#isUnchecked;
    if (this.#isUnchecked && path.depth >= MAX_DEPTH) return false;
    return Array.isArray(value) ? this.#list(value, path) : this.#map(value as JsonObject, path);
  }

  #hasRoom(bytes: number): boolean {
    return !this.#isUnchecked || (this.#room -= bytes) >= 0;
  }

  #list(list: readonly Json[], path: CachedPath): boolean {
    for (let index = 0; index < list.length; index++) if (!this.add(list[index], path.item(index))) return false;
    return list.length > 0 || this.#leaf(LITERAL, "[]", path);
  }

  #map(map: JsonObject, path: CachedPath): boolean {
    if (this.#isUnchecked && !isPlain(map)) return false;
    let child: CachedPath | undefined;
    for (const key in map) {
      const value = map[key];
      if (value === undefined && !this.#isUnchecked) continue;
      if (!this.#hasRoom(key.length) || !this.add(value, (child = path.child(key, child)))) return false;
    }
    return child !== undefined || this.#leaf(LITERAL, "{}", path);
  }

  #leaf(type: number, text: string, path: CachedPath): true {
    this.sum.addLeaf(path, type, text);
    return true;
  }
}

keepShapeOf(Hasher.forJson());
