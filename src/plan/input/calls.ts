// The calls that `derive` asks for, and how far each has got.
import { isLeft, left, right } from "fp-ts/lib/Either.js";
import * as t from "io-ts";
import {
  asStorable,
  describeCall,
  hashOfInput,
  storedCall,
  type CallName,
  type StoredCall,
} from "../../model/calls.js";
import { guard, list, RefCodec, struct, text } from "../../model/decode/codecs.js";
import { decode, type Checked } from "../../model/decode/input-error.js";
import { equal, NONE, type Json } from "../../model/json/json.js";
import type { Call } from "../../model/live.js";
import type { ApiObject } from "../../model/object.js";
import type { Identity, Ref } from "../../model/ref.js";
import type { Context } from "./context.js";
import { internalName } from "./finalize.js";

/** A call that has been checked. */
export interface AskedCall extends CallName, Pick<Call, "everyMs" | "undo"> {
  readonly input: Json | undefined;
  readonly after: readonly Ref[];
}

export interface WantedCall extends AskedCall {
  readonly stored: StoredCall;
  /** Why it is to be made now, if it is. Only a `periodic` call has a result already. */
  readonly due: "new" | "changed" | "unfinished" | "periodic" | undefined;
}

const Label = text("a text of 1 to 253 printable characters", /^\P{C}{1,253}$/u);

const CallCodec = struct(
  { call: Label },
  {
    id: t.union([Label, t.literal("")], "a text of up to 253 printable characters"),
    input: t.unknown,
    after: list(RefCodec),
    everyMs: guard("a number of milliseconds above 0", (ms): ms is number => Number.isFinite(ms) && Number(ms) > 0),
    undo: Label,
  },
);

export function checkCall(given: unknown, at: string): Checked<AskedCall> {
  const decoded = decode(CallCodec, given, at);
  if (isLeft(decoded)) return decoded;
  const { call: name, id = "", after = NONE, everyMs, undo } = decoded.right;
  const input = asStorable(decoded.right.input);
  if (!isLeft(input)) return right({ name, id, input: input.right, after, everyMs, undo });
  const remedy = "Pass a small JSON value, such as a version, and let the function fetch the rest.";
  return left([
    { code: "limit", at: [at], object: describeCall({ name, id }), field: "input", cause: input.left, remedy },
  ]);
}

/** Where inputs and results are kept. Its namespace is empty if the spec has none to offer. */
export function callsSecretOf({ owner, namespace }: Context): Identity {
  return { group: "", kind: "Secret", namespace: owner.identity.namespace || namespace, name: internalName(owner) };
}

/** A Secret that an earlier owner of this name has left says nothing about this owner's calls. */
export function hasSucceeded(
  { input }: AskedCall,
  { started, returned, ended }: StoredCall,
  { owner }: Context,
): boolean {
  const isOurs = ended?.ownerUid === undefined || ended.ownerUid === owner.uid;
  return (
    started !== undefined &&
    returned !== undefined &&
    equal(started.input, input) &&
    ended?.inputHash === hashOfInput(input) &&
    isOurs
  );
}

export function resultIn(secret: ApiObject | undefined, call: AskedCall, context: Context): CallResult | undefined {
  const stored = storedCall(secret, call);
  return hasSucceeded(call, stored, context) ? { value: stored.returned?.value } : undefined;
}

export interface CallResult {
  readonly value: Json | undefined;
}

export function lacksResult({ due }: WantedCall): boolean {
  return due !== undefined && due !== "periodic";
}

/** Whether the Secret has yet to record that the call starts with this input. */
export function isStarting({ due }: WantedCall): boolean {
  return due === "new" || due === "changed";
}
