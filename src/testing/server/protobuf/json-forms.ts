// The messages that JSON shows as something other than an object of their fields.
import {
  isList,
  isObject,
  numberAt,
  parseJson,
  stringAt,
  type Json,
  type JsonObject,
} from "../../../model/json/json.js";

interface JsonForm {
  /** Returns nothing for a value that JSON leaves out. */
  readonly fromFields: (fields: JsonObject) => Json | undefined;
  readonly toFields: (value: Json) => JsonObject;
}

const time = (digits: number): JsonForm => ({
  fromFields: (fields) => {
    const seconds = numberAt(fields, "seconds");
    if (seconds === undefined) return undefined;
    const fraction = `.${String(numberAt(fields, "nanos") ?? 0).padStart(9, "0")}`.slice(0, digits && digits + 1);
    return new Date(1000 * seconds).toISOString().replace(/\.\d+/, fraction);
  },
  toFields: (value) => ({
    seconds: Math.floor(Date.parse(value as string) / 1000),
    nanos: Number((/\.(\d{1,9})/.exec(value as string)?.[1] ?? "").padEnd(9, "0")),
  }),
});

const rawJson: JsonForm = {
  fromFields: (fields) => parseJson(Buffer.from(stringAt(fields, "Raw") ?? "", "base64").toString()),
  toFields: (value) => ({ Raw: Buffer.from(JSON.stringify(value)).toString("base64") }),
};

const schemaOr = (list: string): JsonForm => ({
  fromFields: (fields) => fields.Schema ?? fields[list],
  toFields: (value) => (isList(value) ? { [list]: value } : { Schema: value }),
});

/** By a message's name without its package. */
export const JSON_FORMS: Readonly<Record<string, JsonForm>> = {
  Time: time(0),
  MicroTime: time(6),
  Quantity: {
    fromFields: (fields) => fields.string ?? "0",
    toFields: (value) => ({ string: `${value as string | number}` }),
  },
  IntOrString: {
    fromFields: (fields) => (fields.Type === 1 ? (fields.StrVal ?? "") : (fields.IntVal ?? 0)),
    toFields: (value) => (typeof value === "string" ? { Type: 1, StrVal: value } : { Type: 0, IntVal: value }),
  },
  ExtraValue: { fromFields: (fields) => fields.items ?? [], toFields: (items) => ({ items }) },
  RawExtension: rawJson,
  FieldsV1: rawJson,
  JSON: rawJson,
  JSONSchemaPropsOrArray: schemaOr("JSONSchemas"),
  JSONSchemaPropsOrStringArray: schemaOr("Property"),
  JSONSchemaPropsOrBool: {
    fromFields: (fields) => fields.Schema ?? fields.Allows ?? false,
    toFields: (value) => (isObject(value) ? { Allows: true, Schema: value } : { Allows: value }),
  },
};
