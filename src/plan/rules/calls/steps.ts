// The steps of a call: record that it starts, call the function, and record how it ended.
import {
  dataKey,
  describeCall,
  encodePart,
  hashOfInput,
  type CallName,
  type StoredCall,
} from "../../../model/calls.js";
import { NONE, type Json, type JsonObject } from "../../../model/json/json.js";
import { builtinKind } from "../../../model/kinds/builtin.js";
import type { Kind } from "../../../model/kinds/kind.js";
import { isTerminating } from "../../../model/object.js";
import type { Binding, CallStep } from "../../../model/step.js";
import { callsSecretOf, type WantedCall } from "../../input/calls.js";
import { stepId, type StepId } from "../../tasks/step-id.js";
import { addressOf, placeholder, stepBase, type Address } from "../../tasks/steps.js";
import { creates, type UnorderedStep } from "../../tasks/task.js";
import type { Facts } from "../facts.js";

type Data = Readonly<Record<string, string | null>>;

interface Attempt {
  readonly call: CallName;
  readonly step: Omit<CallStep, "action" | "id" | "target" | "after" | "repeats">;
  /** Nothing if the Secret says so already. */
  readonly before: Data | undefined;
  readonly ended: JsonObject;
}

const WHY: Readonly<Record<NonNullable<WantedCall["due"]>, string>> = {
  new: "it has not been made",
  changed: "its input changed",
  unfinished: "it has yet to succeed",
  periodic: "its time has come again",
};

export function stepsToMake(call: WantedCall, due: keyof typeof WHY, facts: Facts): readonly UnorderedStep[] {
  const { name, id, input, undo, stored } = call;
  const starts = { [dataKey(call, "started")]: encodePart({ input }), [dataKey(call, "ended")]: null };
  const step = {
    name,
    argument: argumentOf(id, input, stored),
    ...(undo !== undefined && { undo }),
    reason: `make ${describeCall(call)}: ${WHY[due]}`,
  };
  const ended = { inputHash: hashOfInput(input), at: facts.now, ownerUid: facts.owner.uid };
  return stepsOf("make", { call, step, before: due === "new" || due === "changed" ? starts : undefined, ended }, facts);
}

export function stepsToUndo(call: CallName, name: string, stored: StoredCall, facts: Facts): readonly UnorderedStep[] {
  const why = isTerminating(facts.owner.object) ? "the owner is being deleted" : "it left the spec";
  const argument = argumentOf(call.id, stored.started?.input, stored);
  const step = { name, argument, reason: `undo ${describeCall(call)} with ${name}: ${why}` };
  // If the call returns to the spec after a crash, it must not count as made.
  const before = stored.ended && { [dataKey(call, "ended")]: null };
  return stepsOf("undo", { call, step, before, ended: { undone: true } }, facts);
}

function argumentOf(id: string, input: Json | undefined, { returned }: StoredCall): CallStep["argument"] {
  return { id, ...(input !== undefined && { input }), ...(returned?.value !== undefined && { value: returned.value }) };
}

export function callStepId(verb: "make" | "undo", { name, id }: CallName): StepId {
  return stepId("call", { key: [verb, name, id].map(encodeURIComponent).join("/") });
}

function stepsOf(
  verb: "make" | "undo",
  { call, step, before, ended }: Attempt,
  facts: Facts,
): readonly UnorderedStep[] {
  const id = callStepId(verb, call);
  const calling: UnorderedStep = {
    action: "call",
    id,
    target: facts.owner.target,
    ...step,
    ...(!before && { repeats: true }),
  };
  // The Secret is not made again for an owner that is being deleted.
  if (!facts.wanted.has(callsSecretOf(facts)) && facts.view.held(callsSecretOf(facts)) === undefined) return [calling];
  const returned = verb === "make" ? [dataKey(call, "returned")] : NONE;
  const data = Object.fromEntries([
    [dataKey(call, "ended"), encodePart(ended)],
    ...returned.map((key) => [key, placeholder("result")]),
  ]) as Data;
  const bindings = returned.map((key): Binding => ({ path: ["data", key], parts: [{ step: id, field: "result" }] }));
  return [
    ...(before ? [recordStep(`${id}/start`, before, NONE, `record that ${step.name} starts`, facts)] : NONE),
    calling,
    recordStep(`${id}/end`, data, bindings, `record that ${step.name} has succeeded`, facts),
  ];
}

export function addressOfSecret(facts: Facts): Address {
  return addressOf(callsSecretOf(facts), builtinKind("v1", "Secret") as Kind);
}

/**
 * It is guarded by the uid alone, since calls write side by side. A patch that lands late can only cause a call to be
 * repeated, because `ended` names the input that it is about.
 */
function recordStep(
  key: string,
  data: Data,
  bindings: readonly Binding[],
  reason: string,
  facts: Facts,
): UnorderedStep {
  const [secret, address] = [callsSecretOf(facts), addressOfSecret(facts)];
  const isNew = creates(facts.writes.get(secret));
  const uid = isNew ? placeholder("uid") : facts.view.held(secret)?.metadata.uid;
  const all: readonly Binding[] = isNew
    ? [...bindings, { path: ["metadata", "uid"], parts: [{ step: stepId("create", address), field: "uid" }] }]
    : bindings;
  return {
    action: "patch",
    purpose: "record",
    ...stepBase("record", { ...address, key }, reason),
    body: { ...(uid && { metadata: { uid } }), data },
    ...(all.length > 0 && { bindings: all }),
    changes: [],
  };
}
