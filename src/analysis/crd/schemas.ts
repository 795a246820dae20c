// The two sorts of schema that `defineKind` takes, behind one interface.
import { isLeft, left, right } from "fp-ts/lib/Either.js";
import type * as t from "io-ts";
import { errorsAmong, unlessErrors, type Checked, type InputError } from "../../model/decode/input-error.js";
import { formatPath, isObject, type Json, type JsonObject } from "../../model/json/json.js";
import { messageOf } from "../../model/thrown.js";
import { jsonSchemaOf } from "./io-ts.js";
import { CANNOT } from "./keywords.js";

/** What is used of Standard Schema and Standard JSON Schema (standardschema.dev). */
interface StandardSchema {
  readonly "~standard": {
    readonly vendor: string;
    readonly types?: { readonly input: unknown; readonly output: unknown } | undefined;
    readonly validate: (value: unknown) => StandardResult | Promise<StandardResult>;
    readonly jsonSchema: {
      readonly input: (options: {
        readonly target: "draft-2020-12";
        readonly libraryOptions: Record<string, unknown>;
      }) => Record<string, unknown>;
    };
  };
}

interface StandardResult {
  readonly value?: unknown;
  readonly issues?: readonly StandardIssue[] | undefined;
}

interface StandardIssue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

/** An io-ts codec, or a schema that offers Standard JSON Schema. */
export type AnySchema = StandardSchema | t.Mixed;

export type ValueOf<Schema> = Schema extends StandardSchema
  ? NonNullable<Schema["~standard"]["types"]>["output"]
  : Schema extends t.Mixed
    ? t.TypeOf<Schema>
    : never;

export interface Source {
  readonly jsonSchema: JsonObject;
  /** The errors' fields are relative to the value. */
  readonly parse: (value: Json) => Checked<unknown>;
}

/** `at` is the option that holds the schema. */
export function sourceOf(schema: AnySchema, at: string): Checked<Source> {
  const refusal = (cause: string, remedy: string): Checked<never> =>
    left([{ code: "invalid", at: [], field: at, cause, remedy }]);
  if ("~standard" in schema) {
    const standard = schema["~standard"];
    if (!isObject(standard.jsonSchema))
      return refusal("its library gives no Standard JSON Schema for it", "Use io-ts, or Zod 4.2 or later.");
    try {
      const libraryOptions = standard.vendor === "zod" ? ZOD : {};
      const jsonSchema = standard.jsonSchema.input({ target: "draft-2020-12", libraryOptions }) as JsonObject;
      return right({ jsonSchema, parse: (value) => checkedBy(standard.validate(value)) });
    } catch (error) {
      return refusal(messageOf(error).replace(/\.$/, ""), "Use only what JSON can hold.");
    }
  }
  if (typeof schema.validate !== "function")
    return refusal("it is not a schema", "Pass an io-ts codec, or a schema with Standard JSON Schema, such as Zod's.");
  const parse = (value: Json): Checked<unknown> => {
    const decoded = schema.decode(value);
    return isLeft(decoded) ? unlessErrors(errorsAmong(decoded.left, "owner"), value) : decoded;
  };
  return right({ jsonSchema: jsonSchemaOf(schema), parse });
}

interface ZodNode {
  readonly zodSchema: {
    readonly _zod: { readonly def: { readonly checks?: readonly ZodNode["zodSchema"][]; readonly pattern?: RegExp } };
  };
  readonly jsonSchema: Record<string, unknown>;
}

/** Without these, Zod names no field when it cannot convert one, and silently drops the flags of a pattern. */
const ZOD = {
  unrepresentable: ({ message }: { readonly message: string }): JsonObject => ({ [CANNOT]: message }),
  override: ({ zodSchema, jsonSchema }: ZodNode): void => {
    const { checks = [] } = zodSchema._zod.def;
    if (checks.some((check) => /[ims]/.test(check._zod.def.pattern?.flags ?? "")))
      // oxlint-disable-next-line kubeplan/no-argument-change -- Zod reads the result from this argument.
      jsonSchema[CANNOT] = "a CRD's pattern can have no flags";
  },
};

function checkedBy(result: StandardResult | Promise<StandardResult>): Checked<unknown> {
  if (result instanceof Promise) {
    result.catch(() => {});
    const remedy = "Take the asynchronous part out of the schema.";
    return left([{ code: "callback", at: ["owner"], cause: "its schema checks asynchronously", remedy }]);
  }
  const errors = (result.issues ?? []).map(({ message, path = [] }): InputError => {
    const keys = path.map((each) => (typeof each === "object" ? each.key : each));
    const field = formatPath(keys.map((key) => (typeof key === "number" ? key : String(key))));
    return { code: "invalid", at: ["owner"], field, cause: message, remedy: "Correct the field." };
  });
  return unlessErrors(errors, result.value);
}
