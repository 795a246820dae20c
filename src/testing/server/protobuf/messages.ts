// The generated table as protobufjs types. Each word of a row is `number:name:type`. The name is the field's key in JSON,
// and is empty if JSON has the field's own fields in its place. `[type]` is a list, `{type}` a map, and a last `?` says
// that JSON leaves out a zero value.
import protobuf from "protobufjs/light.js";
import { own } from "../../../model/json/json.js";
import { MESSAGES } from "./messages.generated.js";

export interface Field {
  /** The key under which protobufjs keeps it. */
  readonly slot: string;
  readonly name: string;
  readonly type: string;
  readonly shape: "single" | "list" | "map";
  readonly dropsZero: boolean;
}

/** What wraps an object on the wire, in k8s.io/apimachinery's runtime and meta/v1. */
const WRAPPERS: Readonly<Record<string, string>> = {
  Unknown: "1:typeMeta:TypeMeta 2:raw:bytes",
  TypeMeta: "1:apiVersion:string 2:kind:string",
  WatchEvent: "1:type:string 2:object:Raw",
  Raw: "1:raw:bytes",
};

const root = new protobuf.Root();
const known = new Map<string, { readonly type: protobuf.Type; readonly fields: readonly Field[] }>();

const spellingOf = (name: string): string | undefined => own(WRAPPERS, name) ?? own(MESSAGES, name);
const identifier = (name: string): string => name.replaceAll(/\W/g, "_");

export const isMessage = (type: string): boolean => spellingOf(type) !== undefined;

/** Defines a message on first use, with all the messages that it holds. */
export function messageNamed(name: string): { readonly type: protobuf.Type; readonly fields: readonly Field[] } {
  const defined = known.get(name);
  if (defined !== undefined) return defined;
  const fields = (spellingOf(name)?.match(/\S+/g) ?? []).map(parseField);
  const descriptor = (field: Field): [string, protobuf.IField] => [
    field.slot,
    {
      id: Number(field.slot.slice(1)),
      type: identifier(field.type),
      ...(field.shape === "list" && { rule: "repeated" }),
      ...(field.shape === "map" && { keyType: "string" }),
    },
  ];
  const json = { edition: "proto2", fields: Object.fromEntries(fields.map(descriptor)) };
  const message = { type: protobuf.Type.fromJSON(identifier(name), json), fields };
  known.set(name, message);
  root.add(message.type);
  for (const { type } of fields) if (isMessage(type)) messageNamed(type);
  return message;
}

function parseField(word: string): Field {
  const [, number, name = "", bracket, type = "", mark] =
    /^(\d+):([^:]*):([[{]?)([\w/.]+)[\]}]?(\??)$/.exec(word) ?? [];
  const shape = bracket === "[" ? "list" : bracket === "{" ? "map" : "single";
  return { slot: `f${number}`, name, type, shape, dropsZero: mark === "?" };
}
