import type { Schema } from "./schema.js";

/** One served version of a kind. */
export interface Kind {
  readonly apiVersion: string;
  readonly group: string;
  readonly kind: string;
  /** Unknown for a kind that is only known from a live object; `run` then asks discovery. */
  readonly plural: string | undefined;
  readonly namespaced: boolean;
  /** Whether `status` is written through its own subresource. */
  readonly hasStatus: boolean;
  /** Custom resources are stored as sent; built-in ones pass through Go structs, which drop and add zero values. */
  readonly custom: boolean;
  readonly schema: Schema;
}
