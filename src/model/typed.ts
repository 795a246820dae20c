// Carries the caller's own types for an owner and its status through the public signatures.
import type { Json, JsonObject } from "./json/json.js";
import type { ApiObject, KubeObject } from "./object.js";

/** A live object with the fields of `T`. It is plain JSON: a time is text, even where `T` declares a `Date`. */
export type Typed<T> = ApiObject & (KubeObject extends T ? unknown : AsJson<T>);

/** TypeScript does not accept an interface as `Json`, but it does accept this copy of one. */
type AsJson<T> = unknown extends T
  ? Json
  : T extends Json | undefined
    ? T
    : T extends Date
      ? T & string
      : keyof T extends never
        ? JsonObject
        : { [Field in keyof T]: AsJson<T[Field]> };

/** Any object. The first two spell `object` in a way that still lets a function literal have its parameter inferred. */
export type AnyStatus =
  { readonly [field: string]: unknown } | readonly object[] | (object & { readonly call?: never });

/** A whole status, or fragments that are merged into one. */
export type StatusValue<Status> = Status | readonly Fragment<Status>[];

type Fragment<T> = T extends readonly unknown[] ? T : { readonly [Field in keyof T]?: Fragment<T[Field]> };
