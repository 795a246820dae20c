// One schema gives a CRD, the types of a render function, and the check of each owner.
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import { map } from "fp-ts/lib/NonEmptyArray.js";
import * as t from "io-ts";
import { guard, list, oneOf, struct, text } from "../../model/decode/codecs.js";
import {
  decode,
  labelOf,
  orThrow,
  unlessErrors,
  type Checked,
  type FieldError,
  type InputError,
  type InputErrors,
} from "../../model/decode/input-error.js";
import type { Desired } from "../../model/desired.js";
import { NONE, stringAt, valueAt, type Json, type JsonObject } from "../../model/json/json.js";
import type { ApiObject, KubeObject, Metadata } from "../../model/object.js";
import { messageOf } from "../../model/thrown.js";
import type { AnyStatus } from "../../model/typed.js";
import { crdOf, withStandardStatus, type KindNames } from "./crd.js";
import { boundErrors, FieldsCodec, placesIn, withDefaults, withFields, type Fields } from "./fields.js";
import { CANNOT } from "./keywords.js";
import { sourceOf, type AnySchema, type Source, type ValueOf } from "./schemas.js";
import { structural } from "./structural.js";

/** What `defineKind` takes. */
export interface KindOptions<Spec, Status, Scope extends KindNames["scope"]> extends KindNames {
  /** Default: `Namespaced`. */
  readonly scope?: Scope;
  /** The schema of an object: an io-ts codec, or one with Standard JSON Schema, such as Zod's. */
  readonly spec: Spec;
  /** The standard conditions and `observedGeneration` are added to it. Default: any fields. */
  readonly status?: Status;
  /** Descriptions, defaults, bounds and CEL rules, by paths such as `spec.users[].name`. Default: none. */
  readonly fields?: Fields;
}

/** What `defineKind` returns. Give it to a controller as its `kind`. */
export interface KindDefinition<Owner = ApiObject> {
  readonly apiVersion: string;
  readonly kind: string;
  readonly crd: ApiObject;
  /** The owner with its spec as the schema reads it, defaults included, or an error for each field that is wrong. */
  readonly check: (owner: KubeObject) => E.Either<InputErrors, Owner>;
}

interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
  readonly lastTransitionTime?: string;
  readonly observedGeneration?: number;
}

interface CustomResource<Spec, Status, Scope> {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Scope extends "Cluster" ? Metadata : Metadata & { readonly namespace: string };
  readonly spec: Spec;
  readonly status?: Partial<Status> & {
    readonly observedGeneration?: number;
    readonly conditions?: readonly Condition[];
  };
}

type StatusOf<Schema> = Schema extends AnySchema ? ValueOf<Schema> : Record<string, unknown>;

/** The type of the owners of a kind: `OwnerOf<typeof Site>`. */
export type OwnerOf<Kind> = Kind extends KindDefinition<infer Owner> ? Owner : never;

/** The type of a kind's render function: `const render: Render<typeof Site> = (site) => ...`. */
export type Render<Kind> = (
  owner: OwnerOf<Kind>,
) => Desired<OwnerOf<Kind>, OwnerOf<Kind> extends { readonly status?: infer Status } ? Status & AnyStatus : never>;

const Lower = text("a name of lower-case letters, digits and dashes", /^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$/);
const Schema = guard("a schema", (value): value is object => Object(value) === value);
const OptionsCodec: t.Mixed = struct(
  {
    apiVersion: text('a domain and a version, such as "example.com/v1"', /^[a-z0-9-]+(\.[a-z0-9-]+)+\/[a-z][a-z0-9]*$/),
    kind: text('a kind such as "Database"', /^[A-Z][A-Za-z0-9]{0,58}$/),
    spec: Schema,
  },
  {
    status: Schema,
    fields: FieldsCodec,
    plural: Lower,
    shortNames: list(Lower),
    scope: oneOf("Namespaced", "Cluster"),
    description: t.string,
    columns: t.record(t.string, t.string, "a map from titles to paths"),
  },
);

/** Defines a kind of owner. Pure. It throws a `TypeError` that names the field if a CRD cannot express the schema. */
export function defineKind<
  Spec extends AnySchema,
  Status extends AnySchema | undefined = undefined,
  Scope extends KindNames["scope"] = "Namespaced",
>(options: KindOptions<Spec, Status, Scope>): KindDefinition<CustomResource<ValueOf<Spec>, StatusOf<Status>, Scope>> {
  const checked = <T>(value: Checked<T>): T => orThrow("defineKind", value);
  checked(decode(OptionsCodec, options, "options"));
  const { apiVersion, kind, fields = {}, columns = {} } = options;
  const source = checked(sourceOf(options.spec, "spec"));
  const spec = withFields(structural(source.jsonSchema), "spec", fields);
  const given = options.status && structural(checked(sourceOf(options.status, "status")).jsonSchema);
  const status = withStandardStatus(given && withFields(given, "status", fields));
  const places = new Map([...placesIn(spec, "spec"), ...placesIn(status, "status")]);
  const named = [
    ...Object.keys(fields),
    ...Object.values(columns).filter((path) => given || !path.startsWith("status.")),
  ];
  checked(unlessErrors([...schemaErrors(places), ...pathErrors(named, places)], places));
  const check = (owner: KubeObject): Checked<never> => checkOwner(owner, source, spec, fields) as Checked<never>;
  return { apiVersion, kind, crd: crdOf(options, places), check };
}

const invalid = (error: FieldError): InputError => ({ code: "invalid", at: [], ...error });

function schemaErrors(places: ReadonlyMap<string, JsonObject>): InputError[] {
  return [...places].flatMap(([field, schema]) => {
    const isRoot = field === "spec" || field === "status";
    const isMap = field === "status" && "additionalProperties" in schema;
    const cause = stringAt(schema, CANNOT) ?? (schema.type === "null" ? "it can only be null" : undefined);
    if (cause !== undefined)
      return invalid({ field, cause, remedy: "Change its schema, or give its `type` in the option `fields`." });
    return isRoot && (schema.type !== "object" || isMap)
      ? invalid({ field, cause: "it is not an object with fields", remedy: "Put it inside one." })
      : NONE;
  });
}

function pathErrors(paths: readonly string[], places: ReadonlyMap<string, JsonObject>): InputError[] {
  const remedy = "Correct the path in `fields` or `columns`. It looks like spec.users[].name.";
  return paths.flatMap((field) =>
    places.has(field) ? NONE : invalid({ field, cause: "the schema has no such field", remedy }),
  );
}

function checkOwner(owner: KubeObject, source: Source, schema: JsonObject, fields: Fields): Checked<KubeObject> {
  const value = withDefaults(valueAt(owner as Json, ["spec"]) ?? {}, schema);
  const inSpec = ({ field = "", ...error }: InputError): InputError => ({
    ...error,
    field: field === "" || field.startsWith("[") ? `spec${field}` : `spec.${field}`,
  });
  const threw = (error: unknown): InputErrors => [
    { code: "callback", at: [], cause: `its schema threw: ${messageOf(error)}`, remedy: "Make it report an issue." },
  ];
  return pipe(
    E.flatten(E.tryCatch(() => source.parse(value), threw)),
    E.mapLeft(map(inSpec)),
    E.flatMap((spec) => unlessErrors(boundErrors(value, schema, fields, "spec").map(invalid), { ...owner, spec })),
    E.mapLeft(map((each): InputError => ({ ...each, at: ["owner"], object: labelOf(owner) }))),
  );
}
