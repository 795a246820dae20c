import type { Json } from "../../model/json/json.js";
import type { Place } from "../errors.js";

/** One YAML document, JSON value or list item, and where it starts. */
export interface Document<T extends Json = Json> extends Required<Place> {
  readonly value: T;
  /** The line of each item in the lists at the top of the value, by key. The key of a value that is a list is "". */
  readonly itemLines?: ReadonlyMap<string, readonly number[]>;
}

export function lineOfItem({ line, itemLines }: Document, key: string, index: number): number {
  return itemLines?.get(key)?.[index] ?? line;
}

export function countLines(text: string, from: number, to: number): number {
  let count = 0;
  for (let index = from; index < to; index++) if (text.charCodeAt(index) === 10) count++;
  return count;
}
