// A CRD gives each field one structure. So a union becomes the structure of all its members, with `anyOf` for their bounds.
import { mapValues } from "../../model/json/copy.js";
import {
  canonical,
  isEmpty,
  isList,
  listAt,
  NONE,
  objectAt,
  sorted,
  stringAt,
  type Json,
  type JsonObject,
} from "../../model/json/json.js";
import { ANY_FIELDS, BOUNDS, CANNOT, INT_OR_STRING, isAboutField, RULES, withKeywords } from "./keywords.js";

const distinct = <T extends Json>(all: readonly T[]): T[] => [
  ...new Map(all.map((each) => [canonical(each), each])).values(),
];

/** The members are structural already, except that one may have the type `null`. */
export function unionOf(given: readonly JsonObject[], keyword: "anyOf" | "oneOf"): JsonObject {
  const failed = given.find((each) => CANNOT in each);
  if (failed !== undefined) return failed;
  const members = distinct(given.filter(({ type }) => type !== "null"));
  const union = withoutNull(members, keyword);
  if (!given.some(({ type, nullable }) => type === "null" || nullable)) return union;
  return allowingNull(union);
}

/** The server lets no `enum` pass a null, even one that lists it. It does not hold a null to `anyOf`. */
export function allowingNull({ enum: choices, ...schema }: JsonObject): JsonObject {
  return { ...schema, nullable: true, ...(choices !== undefined && { anyOf: [{ enum: choices }] }) };
}

function withoutNull(members: readonly JsonObject[], keyword: "anyOf" | "oneOf"): JsonObject {
  const [first = { type: "null" }, ...others] = members;
  if (others.length === 0) return first;
  const types = sorted(
    members.map((each) => stringAt(each, "type") ?? (each[INT_OR_STRING] ? "integer or string" : "anything")),
  );
  if (members.some((each) => RULES in each)) return { [CANNOT]: "a CEL rule has to be on the union, not on a member" };
  if (types.join() === "integer,string") return intOrString(members);
  const type = types.join() === "integer,number" ? "number" : types.length === 1 ? first.type : undefined;
  if (type === undefined)
    return { [CANNOT]: `it is ${types.join(" or ")}, and the only types that a CRD can mix are integer and string` };
  if (members.every((each) => isList(each.enum)))
    return { type, enum: distinct(members.flatMap((each) => listAt(each, "enum"))) };

  const partsAt = (...path: string[]): JsonObject[] => members.flatMap((each) => objectAt(each, ...path) ?? NONE);
  // The server would put one member's default into the values of all.
  const unionAt = (...path: string[]): JsonObject =>
    unionOf(
      partsAt(...path).map((each) => withKeywords(each, (key) => key !== "default")),
      "anyOf",
    );
  const names = [...new Set(partsAt("properties").flatMap(Object.keys))];
  if (partsAt("additionalProperties").length > 0) return { [CANNOT]: "in a CRD, a map cannot be a member of a union" };
  const alternatives = members.map(boundsOf);
  return {
    type,
    ...(names.length > 0 && {
      properties: Object.fromEntries(names.map((name) => [name, unionAt("properties", name)])),
    }),
    ...(type === "array" && { items: unionAt("items") }),
    ...(members.some((each) => each[ANY_FIELDS]) && { [ANY_FIELDS]: true }),
    ...(!alternatives.some(isEmpty) && { [keyword]: alternatives }),
  };
}

/** What a member asks of a value besides its structure. */
function boundsOf(schema: JsonObject): JsonObject {
  const fields = mapValues(objectAt(schema, "properties") ?? {}, (each) => boundsOf(objectAt(each) ?? {}));
  const properties = withKeywords(fields, (name) => !isEmpty(objectAt(fields, name) ?? {}));
  const items = boundsOfItems(schema);
  return {
    ...withKeywords(schema, (key) => BOUNDS.has(key) || /^(any|one|all)Of$/.test(key)),
    ...(!isEmpty(properties) && { properties }),
    ...(!isEmpty(items) && { items }),
  };
}

function boundsOfItems(schema: JsonObject): JsonObject {
  const items = objectAt(schema, "items");
  return items === undefined ? {} : boundsOf(items);
}

/** A bound on numbers lets any text pass, and the reverse. Only `enum` would apply to both. */
function intOrString(members: readonly JsonObject[]): JsonObject {
  if (members.every((each) => isList(each.enum)))
    return { [INT_OR_STRING]: true, enum: members.flatMap((each) => listAt(each, "enum")) };
  const [integer = {}, text = {}] = ["integer", "string"].map((type) =>
    withoutNull(
      members.filter((each) => each.type === type),
      "anyOf",
    ),
  );
  if ("enum" in integer || "anyOf" in integer || "anyOf" in text)
    return {
      [CANNOT]: "beside text, a CRD can allow only one range of integers, and beside integers only one pattern",
    };
  const choices = listAt(text, "enum").map((each) => (each as string).replaceAll(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return {
    ...withKeywords({ ...integer, ...text }, (key) => !/^(type|enum|format)$/.test(key) && !isAboutField(key)),
    ...(choices.length > 0 && { pattern: `^(${choices.join("|")})$` }),
    [INT_OR_STRING]: true,
  };
}
