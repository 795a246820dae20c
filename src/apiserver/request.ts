import { withMetadata } from "../model/json/copy.js";
import type { Json, JsonObject } from "../model/json/json.js";
import type { ApiObject } from "../model/object.js";

interface WriteOptions {
  readonly manager: string;
  readonly subresource?: "status";
}

export type Write =
  | (WriteOptions & { readonly verb: "apply"; readonly body: JsonObject; readonly force: boolean })
  | (WriteOptions & { readonly verb: "merge-patch" | "create" | "update"; readonly body: JsonObject })
  | (WriteOptions & { readonly verb: "strategic-merge-patch"; readonly body: JsonObject })
  | (WriteOptions & { readonly verb: "json-patch"; readonly body: readonly Json[] })
  | { readonly verb: "scale"; readonly manager: string; readonly path: readonly string[]; readonly replicas: number }
  | { readonly verb: "delete"; /** DeleteOptions. */ readonly options: JsonObject };

export interface WriteContext {
  /** RFC 3339, in whole seconds. */
  readonly now: string;
  readonly uid: () => string;
  readonly resourceVersion: () => string;
  /**
   * A strict write refuses undeclared fields, wrong types and invalid objects, as a server does. A lenient one lets
   * fields newer than the schema through, and refuses only for preconditions, conflicts and immutable fields.
   */
  readonly strict: boolean;
  /** Mutating admission. As on a server, it runs after ownership is recorded, so nobody owns what it changes. */
  readonly admit?: (object: ApiObject, live: ApiObject | undefined) => ApiObject | Refusal;
  /** Checks of the object about to be stored, beyond the built-in ones. */
  readonly validate?: (object: ApiObject, live: ApiObject | undefined) => readonly Cause[];
  /** Hands out a Service's addresses and ports. Without it they stay unset. */
  readonly allocate?: { readonly clusterIP: () => string; readonly nodePort: () => number };
}

export interface Cause {
  readonly reason: string;
  readonly field: string;
  readonly message: string;
}

export interface Refusal {
  readonly outcome: "refused";
  readonly status: number;
  readonly reason: string;
  readonly message: string;
  readonly causes: readonly Cause[];

  /** The resource that is at fault, if it is not the one written. */
  readonly about?: { readonly name: string; readonly kind: string };
}

export type WriteResult =
  /** `object` is the live object itself if the write changed nothing. */
  | { readonly outcome: "stored"; readonly object: ApiObject; readonly created: boolean }
  | { readonly outcome: "removed"; readonly object: ApiObject }
  | Refusal;

/** The result of a write that changed the object, which gets a new resourceVersion. */
export function stored(object: ApiObject, context: WriteContext, created: boolean): WriteResult {
  return { outcome: "stored", object: withMetadata(object, { resourceVersion: context.resourceVersion() }), created };
}
