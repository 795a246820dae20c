import { typeName, type FieldError } from "../model/decode/input-error.js";
import {
  checkedNumber,
  isPlain,
  MAX_DEPTH,
  MAX_OBJECT_BYTES,
  ThrownFieldError,
  tooDeep,
  tooLarge,
  unwrap,
  wireName,
} from "../model/decode/wire.js";
import { extensible } from "../model/json/copy.js";
import {
  equal,
  formatPath,
  isEmpty,
  isObject,
  put,
  stringAt,
  type Json,
  type JsonObject,
  type MutableJsonObject,
} from "../model/json/json.js";
import {
  ANY,
  isMergedList,
  itemSchema,
  type Field,
  type ListSchema,
  type Scalar,
  type Schema,
} from "../model/kinds/schema.js";
import { keepShapeOf } from "../model/shapes.js";
import { itemId, sameItem } from "./list-items.js";

/**
 * Decides which empty values are dropped. A built-in kind loses most, as Go structs do. A custom resource keeps all. A
 * status keeps only those inside atomic values, since the others would take a second write to restore once emptied.
 */
type Storage = "builtin" | "custom" | "status";

const EXPECTED: Readonly<Record<Scalar, string>> = {
  string: "a string",
  bytes: "a base64 string",
  time: "a time",
  integer: "an integer",
  number: "a number",
  boolean: "true or false",
  intOrString: "an integer or a string",
  quantity: "a quantity",
};

/** Charts leave these empty for the cluster to fill in. Applying the empty string would take that value away again. */
const FILLED_LATER = new Set(["caBundle", "volumeName", "nodeName", "clusterIP", "protocol"]);
/** What older scaffolding writes for an empty `caBundle`. */
const BASE64_NEWLINE = "Cg==";

/** Looking for overrides compares every pair of variables. */
const MAX_OVERRIDABLE = 2000;

/** One walk that drops meaningless values, converts clients' models and checks limits. It copies only what it changes. */
export class Cleaner {
  /** The first field found that the server would refuse. Each level adds to `path` on the way out. */
  #malformed: (FieldError & { readonly path: (string | number)[] }) | undefined;
  #storage: Storage;
  /** Whether some key may be one of kubeplan's own labels and annotations. Finding that out here saves a walk. */
  mayHaveMarks = false;
  #bytes = 0;
  #depth = 0;

  constructor(storage: Storage) {
    this.#storage = storage;
  }

  /** The first field that the server would refuse. `root` is the path of the value that was cleaned. */
  malformed(...root: string[]): FieldError | undefined {
    if (this.#malformed === undefined) return undefined;
    const { path, cause, remedy } = this.#malformed;
    return { field: formatPath([...root, ...path]), cause, remedy };
  }

  /** Cleans a whole object, whose metadata is a Go struct whatever its kind. */
  resource(object: JsonObject, schema: Schema): JsonObject {
    return this.#map(object, schema, true);
  }

  value(value: unknown, schema: Schema): Json | undefined {
    this.#count(typeof value === "string" ? value.length + 3 : 2);
    if (typeof value !== "object") return this.#scalar(value, schema);
    if (value === null) return null;
    if (++this.#depth > MAX_DEPTH) throw tooDeep();
    const storage = this.#storage;
    if (storage === "status" && isAtomicValue(value, schema)) this.#storage = "custom";
    const cleaned = this.#container(value, schema);
    this.#storage = storage;
    this.#depth--;
    return cleaned;
  }

  #count(bytes: number): void {
    if ((this.#bytes += bytes) > MAX_OBJECT_BYTES) throw tooLarge();
  }

  #container(value: object, schema: Schema): Json | undefined {
    if (Array.isArray(value)) {
      if (schema.type === "map" || schema.type === "scalar") this.#mistyped(value, schema);
      return this.#list(value, schema);
    }
    if (!isPlain(value)) {
      const content = unwrap(value);
      return this.value(content === value ? { ...value } : content, schema);
    }
    if (schema.type === "list" || schema.type === "scalar") this.#mistyped(value, schema);
    return this.#map(value as JsonObject, schema, false);
  }

  #scalar(value: unknown, schema: Schema): Json | undefined {
    if (value === undefined) return undefined;
    const scalar =
      typeof value === "number" || typeof value === "bigint" ? checkedNumber(value, isWhole(schema)) : value;
    if (typeof scalar !== "number" && typeof scalar !== "string" && typeof scalar !== "boolean") {
      throw new ThrownFieldError("invalid", `a ${typeof value} has no JSON form`, "Remove it, or pass its result.");
    }
    if (schema.type !== "any" && !(schema.type === "scalar" && fits(scalar, schema.scalar)))
      this.#mistyped(scalar, schema);
    return scalar;
  }

  #map(map: JsonObject, schema: Schema, isRoot: boolean): JsonObject {
    const fields = schema.type === "map" ? schema.fields : undefined;
    const others = schema.type === "map" ? schema.values : ANY;
    const storage = this.#storage;
    let copy: MutableJsonObject | undefined;
    for (const key in map) {
      let name = key;
      let field = fields?.get(key);
      if (field === undefined && others === undefined) field = fields?.get((name = wireName(schema, key)));
      if (field === undefined) this.mayHaveMarks ||= key.startsWith("kubeplan/") || key.startsWith("applyset.");
      const original = map[key];
      const inner = field?.schema ?? others;
      // Most values are strings where strings belong.
      if (typeof original === "string" && original !== "" && name === key && takesText(inner)) {
        this.#count(key.length + original.length + 3);
        continue;
      }
      if (isRoot) this.#storage = key === "metadata" ? "builtin" : storage;
      this.#bytes += key.length;
      const isPlaceholder =
        this.#storage === "builtin" &&
        (original === "" || original === BASE64_NEWLINE) &&
        field !== undefined &&
        FILLED_LATER.has(name);
      const isMeantNull = original === null && field === undefined && schema.type === "map" && schema.nullableValues;
      const cleaned = isMeantNull
        ? null
        : isPlaceholder
          ? undefined
          : this.#meaningful(this.#child(original, inner ?? ANY, name), inner, field);
      if (cleaned === original && cleaned !== undefined && name === key) continue;
      copy ??= extensible(map);
      if (cleaned === undefined || name !== key) delete copy[key];
      if (cleaned !== undefined) put(copy, name, cleaned);
    }
    return copy ?? map;
  }

  #list(list: readonly unknown[], schema: Schema): readonly Json[] {
    const items = itemSchema(schema);
    let copy: Json[] | undefined;
    for (let index = 0; index < list.length; index++) {
      const cleaned = this.#child(list[index], items, index);
      // `[a, condition ? b : undefined]` is how optional items are written.
      const dropped =
        cleaned === undefined ||
        (cleaned === null && items.type === "map" && !(schema.type === "list" && schema.nullableItems));
      if (dropped || cleaned !== list[index]) copy ??= list.slice(0, index) as Json[];
      if (!dropped) copy?.push(cleaned);
    }
    const cleaned = copy ?? (list as readonly Json[]);
    return cleaned.length > 1 && isMergedList(schema) ? this.#withoutRepeats(cleaned, schema) : cleaned;
  }

  #child(value: unknown, schema: Schema, segment: string | number): Json | undefined {
    const earlier = this.#malformed;
    try {
      const cleaned = this.value(value, schema);
      if (this.#malformed !== earlier) this.#malformed?.path.unshift(segment);
      return cleaned;
    } catch (error) {
      throw ThrownFieldError.within(error, segment);
    }
  }

  /** `schema` is undefined for a field newer than the table. */
  #meaningful(value: Json | undefined, schema: Schema | undefined, field: Field | undefined): Json | undefined {
    if (typeof value !== "object") return value;
    if (value === null) {
      if (this.#storage === "builtin" && field === undefined && schema?.type === "scalar") return "";
      return field?.nullable === true || (schema?.type === "any" && this.#storage !== "status") ? null : undefined;
    }
    if (this.#storage === "custom" || !(Array.isArray(value) ? value.length === 0 : isEmpty(value))) return value;
    if (schema === undefined || isAtomicValue(value, schema)) return value;
    if (this.#storage === "status") return field?.required === true ? value : undefined;
    // An empty struct behind a pointer says something, as in `emptyDir: {}`.
    const isPointer = schema.type === "map" && schema.values === undefined && field?.default === undefined;
    return isPointer || schema.type === "any" || (schema.type === "map" && schema.values === ANY) ? value : undefined;
  }

  /** The server answers a repeated key with a 500. An exact repeat loses nothing by being dropped. */
  #withoutRepeats(list: readonly Json[], schema: ListSchema): readonly Json[] {
    if (list.length <= 16 && !hasRepeat(list, schema)) return list;
    const firsts = new Map<string, number>();
    const isEnv = schema.items.type === "map" && schema.items.name === "EnvVar" && list.length <= MAX_OVERRIDABLE;
    const kept = list.filter((item, index) => {
      if (isEnv && isOverridden(list, index)) return false;
      const key = itemId(schema, item);
      const first = firsts.get(key);
      if (first === undefined) firsts.set(key, index);
      // A manifest may leave the uids of its ownerReferences to the plan.
      if (first === undefined || key === "k:{}" || key === 'k:{"uid":""}') return true;
      if (equal(list[first], item)) return false;
      const cause = `it has the same ${schema.keys.join(" and ")} as item ${first}, and other values`;
      this.#malformed ??= { path: [index], cause, remedy: "Keep one of the two." };
      return true;
    });
    return kept.length === list.length ? list : kept;
  }

  #mistyped(value: unknown, schema: Schema): void {
    const expected =
      schema.type === "scalar" ? EXPECTED[schema.scalar] : schema.type === "list" ? "a list" : "an object";
    const remedy =
      expected === "a string" && typeof value !== "object" ? "Put it in quotes." : `Set it to ${expected}.`;
    this.#malformed ??= { path: [], cause: `expected ${expected}, found ${typeName(value)}`, remedy };
  }
}

function takesText(schema: Schema | undefined): boolean {
  return schema?.type === "scalar" ? schema.scalar === "string" : schema?.type === "any";
}

function isAtomicValue(value: object, schema: Schema): boolean {
  return Array.isArray(value) ? !isMergedList(schema) : isObject(value) && schema.type === "map" && schema.atomic;
}

/** Of two variables with one name the last wins, unless something up to there reads the first as `$(NAME)`. */
function isOverridden(variables: readonly Json[], index: number): boolean {
  const name = stringAt(variables[index], "name");
  const next = variables.findIndex((each, at) => at > index && stringAt(each, "name") === name);
  if (next < 0 || variables.every((each) => stringAt(each, "name") !== name || equal(each, variables[index])))
    return false;
  return !variables.slice(index + 1, next + 1).some((each) => stringAt(each, "value")?.includes(`$(${name})`));
}

function hasRepeat(list: readonly Json[], schema: ListSchema): boolean {
  for (let later = 1; later < list.length; later++) {
    for (let earlier = 0; earlier < later; earlier++) if (sameItem(schema, list[earlier], list[later])) return true;
  }
  return false;
}

function isWhole(schema: Schema): boolean {
  return schema.type === "scalar" && schema.scalar !== "number";
}

function fits(value: string | number | boolean, scalar: Scalar): boolean {
  if (typeof value === "boolean") return scalar === "boolean";
  if (scalar === "quantity" || scalar === "intOrString") return true;
  if (typeof value === "string") return scalar === "string" || scalar === "bytes" || scalar === "time";
  return scalar === "number" || (scalar === "integer" && Number.isInteger(value));
}

keepShapeOf(new Cleaner("builtin"));
