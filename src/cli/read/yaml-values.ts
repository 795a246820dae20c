import { isAlias, isMap, isNode, isScalar, isSeq, type Alias, type Node, type Scalar, type YAMLMap } from "yaml";
import { isList, isObject, put, type Json, type JsonObject, type MutableJsonObject } from "../../model/json/json.js";
import { ThrownInputError } from "../errors.js";
import { inexactInteger, MAX_ALIAS_MIB, MAX_NESTING, survivesAsNumber, tooDeep } from "./limits.js";
import { keyText, resolvePlain, resolveTagged, type Scalar as Resolved } from "./yaml-scalars.js";
import type { Tree } from "./yaml-syntax.js";

/** What the aliases of a file may still expand to. */
export interface AliasBudget {
  bytes: number;
}

/** What a value costs the budget besides its text, so that many empty values are not free. */
const VALUE_BYTES = 32;

/** The JSON that kubectl makes of a YAML document. */
export function valueOf(tree: Tree, budget: AliasBudget): Json {
  return new Conversion(tree, budget).value(tree.root, 1);
}

class Conversion {
  readonly #anchors = new Map<string, Node>();
  /** An anchor's name can be used again, so each alias keeps the node that it meant when it was first met. */
  readonly #targets = new Map<Alias, Node>();
  readonly #expanding: Alias[] = [];

  constructor(
    private readonly tree: Tree,
    private readonly budget: AliasBudget,
  ) {}

  value(node: unknown, depth: number): Json {
    if (!isNode(node)) return null;
    if (isAlias(node)) return this.#expand(node, (target) => this.value(target, depth));
    this.#visit(node);
    if (isScalar(node)) return this.#json(node);
    if (depth > MAX_NESTING) throw tooDeep(this.tree.placeOf(node));
    return isSeq(node) ? node.items.map((item) => this.value(item, depth + 1)) : this.#object(node, depth);
  }

  /** The last of repeated keys wins, and a merge key counts as its entries written in its place. */
  #object(map: YAMLMap, depth: number): JsonObject {
    const object: MutableJsonObject = {};
    for (const { key, value } of map.items) {
      if (isScalar(key) && key.type === "PLAIN" && key.value === "<<" && key.tag === undefined) {
        for (const source of this.#merged(key, value, depth))
          for (const name in source) put(object, name, source[name]);
      } else put<Json | undefined>(object, this.#key(isNode(key) ? key : map), this.value(value, depth + 1));
    }
    return object;
  }

  /** Of several merged maps the first wins, so it comes last. */
  #merged(key: Node, node: unknown, depth: number): JsonObject[] {
    const value = this.value(node, depth);
    const sources = isList(value) ? value.toReversed() : [value];
    if (sources.every(isObject)) return sources;
    throw this.#error(key, '"<<" can only merge maps', "Give it a map, an alias of one, or a list of those.");
  }

  #key(node: Node): string {
    if (isAlias(node)) return this.#expand(node, (target) => this.#key(target));
    this.#visit(node);
    const key = isScalar(node) ? this.#scalar(node) : null;
    if (key !== null) return keyText(key);
    if (isMap(node)) throw this.#error(node, "a map is used as a key, as in a template's {{ }}", "Render it first.");
    throw this.#error(node, "a key is null or a list", "Put it in quotes.");
  }

  #json(node: Scalar): Json {
    const value = this.#scalar(node);
    if (typeof value === "number" && !Number.isFinite(value)) {
      throw this.#error(node, "JSON has no infinity and no NaN", "Put it in quotes if it is text.");
    }
    if (typeof value !== "bigint") return value;
    if (!survivesAsNumber(value)) throw inexactInteger(this.tree.placeOf(node));
    return Number(value);
  }

  #scalar(node: Scalar): Resolved {
    const text = node.source ?? "";
    if (node.tag === undefined) return node.type === "PLAIN" ? resolvePlain(text) : text;
    const value = resolveTagged(text, node.tag);
    if (value === undefined) throw this.#error(node, "a value is not of the type that its tag names", "Drop the tag.");
    return value;
  }

  #expand<T>(alias: Alias, convert: (target: Node) => T): T {
    const target = this.#targets.get(alias) ?? this.#anchors.get(alias.source);
    if (target === undefined) {
      throw this.#error(alias, "an alias names no anchor above it", 'Put text that starts with "*" in quotes.');
    }
    if (this.#expanding.includes(alias)) throw this.#error(alias, "an anchor contains itself", "Remove the alias.");
    if (this.#expanding.length > MAX_NESTING) throw tooDeep(this.tree.placeOf(alias));
    this.#targets.set(alias, target);
    this.#expanding.push(alias);
    const value = convert(target);
    this.#expanding.pop();
    return value;
  }

  #visit(node: Exclude<Node, Alias>): void {
    const outermost = this.#expanding[0];
    if (outermost === undefined) {
      if (node.anchor !== undefined) this.#anchors.set(node.anchor, node);
      return;
    }
    this.budget.bytes -= VALUE_BYTES + (isScalar(node) ? (node.source?.length ?? 0) : 0);
    if (this.budget.bytes >= 0) return;
    const cause = `the file's aliases expand to more than ${MAX_ALIAS_MIB} MiB`;
    throw this.#error(outermost, cause, "Use fewer aliases, or split the file.");
  }

  #error(node: Node, cause: string, remedy: string): ThrownInputError {
    return new ThrownInputError(cause, remedy, this.tree.placeOf(node));
  }
}
