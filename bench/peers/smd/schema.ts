// Our schemas, in the form that structured-merge-diff reads.
import type { JsonObject } from "../../../src/model/json/json.js";
import type { Scalar, Schema } from "../../../src/model/kinds/schema.js";

const SCALARS: Readonly<Record<Scalar, string>> = {
  string: "string",
  bytes: "string",
  time: "untyped",
  integer: "numeric",
  number: "numeric",
  boolean: "boolean",
  intOrString: "untyped",
  quantity: "untyped",
};

export class TypeTable {
  readonly types: JsonObject[] = [];
  readonly #names = new Map<Schema, string>();

  /** Defines the type on first use. It is named before its parts are, since a schema may contain itself. */
  nameOf(schema: Schema): string {
    const known = this.#names.get(schema);
    if (known !== undefined) return known;
    const name = `type${this.#names.size}`;
    this.#names.set(schema, name);
    this.types.push({ name, ...this.#definition(schema) });
    return name;
  }

  #reference(schema: Schema): JsonObject {
    return schema.type === "scalar" ? this.#definition(schema) : { namedType: this.nameOf(schema) };
  }

  #definition(schema: Schema): JsonObject {
    switch (schema.type) {
      case "scalar":
        return { scalar: SCALARS[schema.scalar] };
      case "any": {
        const elementType = this.#reference(schema);
        const list = { elementType, elementRelationship: "atomic" };
        return { scalar: "untyped", list, map: { elementType, elementRelationship: "separable" } };
      }
      case "list": {
        const elementRelationship = schema.merge === "atomic" ? "atomic" : "associative";
        return { list: { elementType: this.#reference(schema.items), elementRelationship, keys: schema.keys } };
      }
      case "map": {
        const fields = Array.from(schema.fields, ([name, field]) => ({
          name,
          type: this.#reference(field.schema),
          default: field.default,
        }));
        const elementType = schema.values && this.#reference(schema.values);
        return { map: { fields, elementType, elementRelationship: schema.atomic ? "atomic" : "separable" } };
      }
    }
  }
}
