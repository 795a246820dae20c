import { formatPath, valueAt, type Json } from "../../model/json/json.js";
import { SECRET_FIELD } from "../../testing/server/program/credentials.js";
import { editsBetween } from "./replay.js";

const LONGEST = 300;

function shown(value: Json | undefined, name: string | number | undefined): string {
  const masked = (key: string, each: unknown): unknown =>
    typeof each === "string" && SECRET_FIELD.test(key || String(name)) ? "(secret)" : each;
  const text = value === undefined ? "nothing" : JSON.stringify(value, masked);
  // It is cut between values, since no mask would find half of a password.
  return text.length > LONGEST ? `${text.slice(0, LONGEST).replace(/[^"]*$/, "")}...` : text;
}

/** A spec for a story, or how it differs from the one before. */
export function describeSpec(spec: unknown, before?: unknown): string {
  if (before === undefined) return shown(spec as Json, undefined);
  const changes = editsBetween(before as Json, spec as Json, []).map(([path, value]) => {
    const [from, to] = [valueAt(before as Json, path), value].map((each) => shown(each, path.at(-1)));
    return `${formatPath(path)} from ${from} to ${to}`;
  });
  return changes.join(", ");
}
