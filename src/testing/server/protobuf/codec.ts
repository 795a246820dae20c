// Kubernetes' protobuf encoding of built-in kinds, to and from the JSON that a Go client would have sent.
import { isEmpty, objectAt, own, stringAt, type Json, type JsonObject } from "../../../model/json/json.js";
import { JSON_FORMS } from "./json-forms.js";
import { MESSAGE_OF_KIND } from "./messages.generated.js";
import { isMessage, messageNamed, type Field } from "./messages.js";

type Slots = Readonly<Record<string, unknown>>;

const MAGIC = Buffer.from("k8s\0");

/** Every group has its own DeleteOptions and Status, which are those of meta.k8s.io. */
function messageOf(type: Json | undefined): string | undefined {
  const [apiVersion, kind] = [stringAt(type, "apiVersion"), stringAt(type, "kind")];
  return own(MESSAGE_OF_KIND, `${apiVersion} ${kind}`) ?? (isShared(kind) ? sharedMessage(kind) : undefined);
}

const isShared = (kind: string | undefined): kind is string => kind === "DeleteOptions" || kind === "Status";
const sharedMessage = (kind: string): string | undefined => own(MESSAGE_OF_KIND, `meta.k8s.io/v1 ${kind}`);

/** Returns nothing for a kind that has no protobuf form. Throws if the bytes are not such an object. */
export function decodeObject(bytes: Buffer): JsonObject | undefined {
  if (!bytes.subarray(0, MAGIC.length).equals(MAGIC)) throw new Error("it lacks the prefix k8s\\0");
  const wrapper = decode("Unknown", bytes.subarray(MAGIC.length));
  const [type, raw] = [objectAt(wrapper, "typeMeta"), Buffer.from(stringAt(wrapper, "raw") ?? "", "base64")];
  const message = messageOf(type);
  return message === undefined ? undefined : { ...type, ...decode(message, raw) };
}

/** Returns nothing for a kind that has no protobuf form. */
export function encodeObject(object: JsonObject): Buffer | undefined {
  const message = messageOf(object);
  if (message === undefined) return undefined;
  return Buffer.concat([
    MAGIC,
    encode("Unknown", { typeMeta: object, raw: encode(message, object).toString("base64") }),
  ]);
}

/** One frame of a watch: its length, and then the event. */
export function encodeEvent(event: JsonObject): Buffer {
  const raw = encodeObject(objectAt(event, "object") ?? {})?.toString("base64");
  const [length, frame] = [Buffer.alloc(4), encode("WatchEvent", { type: event.type, object: { raw } })];
  length.writeUInt32BE(frame.length);
  return Buffer.concat([length, frame]);
}

function decode(message: string, bytes: Buffer): JsonObject {
  return fieldsOf(message, messageNamed(message).type.decode(bytes));
}

function encode(message: string, value: JsonObject): Buffer {
  return Buffer.from(messageNamed(message).type.encode(slotsOf(message, value)).finish());
}

const formOf = (message: string): (typeof JSON_FORMS)[string] | undefined =>
  own(JSON_FORMS, message.slice(message.lastIndexOf(".") + 1));

function fieldsOf(message: string, slots: Slots): JsonObject {
  const entries = messageNamed(message).fields.flatMap((field): [string, Json | undefined][] => {
    if (!Object.hasOwn(slots, field.slot)) return [];
    const value = mapped(field, slots[field.slot], (each) => toJson(field.type, each)) as Json | undefined;
    if (field.name === "") return Object.entries(value as JsonObject);
    // Protobuf cannot tell an empty list or map from none. Go sends every field that is not a pointer, even if it is zero.
    const isAbsent = field.shape === "single" ? field.dropsZero && !value : isEmpty(value as object);
    return isAbsent || value === undefined ? [] : [[field.name, value]];
  });
  return Object.fromEntries(entries);
}

function toJson(type: string, value: unknown): Json | undefined {
  if (type === "bytes") return Buffer.from(value as Uint8Array).toString("base64");
  if (type === "int64") return Number(value);
  if (!isMessage(type)) return value as Json;
  const [fields, form] = [fieldsOf(type, (value ?? {}) as Slots), formOf(type)];
  return form ? form.fromFields(fields) : fields;
}

function slotsOf(message: string, fields: JsonObject): Slots {
  const entries = messageNamed(message).fields.flatMap((field): [string, unknown][] => {
    const value = field.name === "" ? fields : own(fields, field.name);
    if (value === undefined || value === null) return [];
    return [[field.slot, mapped(field, value, (each) => fromJson(field.type, each as Json))]];
  });
  return Object.fromEntries(entries);
}

function fromJson(type: string, value: Json): unknown {
  if (type === "bytes") return Buffer.from((value ?? "") as string, "base64");
  return isMessage(type) ? slotsOf(type, formOf(type)?.toFields(value) ?? objectAt(value) ?? {}) : value;
}

function mapped({ shape }: Field, value: unknown, convert: (each: unknown) => unknown): unknown {
  if (shape === "single") return convert(value);
  if (shape === "list") return (value as unknown[]).map(convert);
  return Object.fromEntries(Object.entries(value as Slots).map(([key, each]) => [key, convert(each)]));
}
