// An io-ts codec as JSON Schema.
import * as t from "io-ts";

import type { JsonObject } from "../../model/json/json.js";
import { CANNOT } from "./keywords.js";

/** The fields by which the codecs of io-ts show their parts. Each has only those of its `_tag`. */
interface Codec extends t.Mixed {
  readonly _tag?: string;
  readonly type: Codec;
  readonly types: readonly Codec[];
  readonly props: Readonly<Record<string, Codec>>;
  readonly domain: Codec;
  readonly codomain: Codec;
  readonly keys: object;
  readonly value: string | number | boolean;
}

export function jsonSchemaOf(codec: t.Mixed): JsonObject {
  return convert(codec as Codec, []);
}

const PLAIN: Readonly<Record<string, JsonObject>> = {
  StringType: { type: "string" },
  NumberType: { type: "number" },
  BooleanType: { type: "boolean" },
  NullType: { type: "null" },
  UnknownType: {},
  AnyType: {},
  AnyArrayType: { type: "array", items: {} },
  AnyDictionaryType: { type: "object", additionalProperties: {} },
};

function convert(codec: Codec, around: readonly Codec[]): JsonObject {
  const inner = (part: Codec): JsonObject => convert(part, [...around, codec]);
  const { _tag = "" } = codec;
  switch (_tag) {
    case "LiteralType":
      return { const: codec.value };
    case "KeyofType":
      return { type: "string", enum: Object.keys(codec.keys) };
    case "ArrayType":
    case "ReadonlyArrayType":
      return { type: "array", items: inner(codec.type) };
    case "InterfaceType":
    case "PartialType": {
      const required = Object.entries(codec.props).filter(
        ([, each]) => _tag === "InterfaceType" && !each.is(undefined),
      );
      return {
        type: "object",
        properties: Object.fromEntries(Object.entries(codec.props).map(([key, each]) => [key, inner(each)])),
        required: required.map(([key]) => key),
      };
    }
    case "DictionaryType": {
      const literals = literalsOf(codec.domain);
      const required = codec.codomain.is(undefined) ? undefined : literals?.enum;
      const propertyNames = literals ?? inner(codec.domain);
      return { type: "object", propertyNames, additionalProperties: inner(codec.codomain), required };
    }
    case "UnionType":
      return { anyOf: codec.types.filter((each) => !/^(Undefined|Void)Type$/.test(each._tag ?? "")).map(inner) };
    case "IntersectionType":
      return { allOf: codec.types.map(inner) };
    case "TupleType":
      return { type: "array", prefixItems: [] };
    // Any other refinement is a function, which only the check of an owner can run.
    case "RefinementType":
      return codec.type === t.number && /^Int(eger)?$/.test(codec.name) ? { type: "integer" } : inner(codec.type);
    case "ExactType":
    case "ReadonlyType":
      return inner(codec.type);
    case "RecursiveType":
      return around.includes(codec) ? { [CANNOT]: "a CRD cannot be recursive" } : inner(codec.type);
    default:
      return PLAIN[_tag] ?? { [CANNOT]: `the codec ${codec.name} does not show which JSON it accepts` };
  }
}

function literalsOf(codec: Codec): { readonly enum: string[] } | undefined {
  if (codec._tag === "KeyofType") return { enum: Object.keys(codec.keys) };
  const members = codec._tag === "UnionType" ? codec.types : [codec];
  const areLiterals = members.every(({ _tag }) => _tag === "LiteralType");
  return areLiterals ? { enum: members.map(({ value }) => String(value)) } : undefined;
}
