// The steps of a call: record that it starts, call the function, and record how it ended.
import {
  callKey,
  dataKey,
  describeCall,
  encodePart,
  hashOfInput,
  storedCall,
  textsOf,
  type CallName,
  type RecordedCall,
  type StoredCall,
} from "../../../model/calls.js";
import { equal, NONE, type Json, type JsonObject } from "../../../model/json/json.js";
import { builtinKind } from "../../../model/kinds/builtin.js";
import type { Kind } from "../../../model/kinds/kind.js";
import { isTerminating } from "../../../model/object.js";
import { ORDINARY } from "../../../model/redact.js";
import type { Binding, CallStep } from "../../../model/step.js";
import { callsSecretOf, isStarting, type WantedCall } from "../../input/calls.js";
import { listed } from "../../tasks/problems.js";
import { callStepId, stepId } from "../../tasks/step-id.js";
import { addressOf, placeholder, stepBase, type Address } from "../../tasks/steps.js";
import { creates, type UnorderedStep } from "../../tasks/task.js";
import type { Facts } from "../facts.js";

type Data = Readonly<Record<string, string | null>>;

const WHY: Readonly<Record<NonNullable<WantedCall["due"]>, string>> = {
  new: "it has not been made",
  changed: "its input changed",
  unfinished: "it has yet to succeed",
  periodic: "its time has come again",
};

const MOST_EARLIER_TEXTS = 4;

/** A server goes on accepting the last password until the call has succeeded, and a client may go on using it. */
function earlierTexts({ input, stored: { started, ended } }: WantedCall): readonly string[] {
  const isSame = equal(started?.input, input);
  const known = [...(isSame || ended === undefined ? (started?.earlier ?? NONE) : NONE), ...textsOf(started?.input)];
  const present = new Set(textsOf(input));
  return [...new Set(known)]
    .filter((text) => !present.has(text) && !ORDINARY.test(text) && text.length <= 512)
    .slice(0, MOST_EARLIER_TEXTS);
}

export function startOf(call: WantedCall): JsonObject {
  const earlier = earlierTexts(call);
  return { input: call.input, ...(earlier.length > 0 && { earlier }) };
}

export function stepToStart(
  calls: readonly WantedCall[],
  records: ReadonlyMap<string, RecordedCall>,
  facts: Facts,
): UnorderedStep {
  const copyOf = (call: WantedCall): JsonObject =>
    call.undo === undefined ? {} : { call: records.get(callKey(call)) as Json | undefined, ownerUid: facts.owner.uid };
  const data = calls.flatMap((call) => [
    [dataKey(call, "started"), encodePart({ ...startOf(call), ...copyOf(call) })] as const,
    [dataKey(call, "ended"), null] as const,
    ...inheritedResult(call, facts),
  ]);
  const reason = `record the start of ${listed(calls.map(describeCall))}`;
  return recordStep(
    `${calls.map((call) => callStepId("make", call))[0]}/start`,
    Object.fromEntries(data),
    NONE,
    reason,
    facts,
  );
}

/** A renamed call stands for the same thing, so its undo may need what the earlier function returned. */
function inheritedResult(call: WantedCall, facts: Facts): readonly (readonly [string, string])[] {
  if (call.undo === undefined || call.stored.returned !== undefined) return NONE;
  const earlier = facts.owner.records.calls.find(
    ({ name, id, undo }) => name !== call.name && id === call.id && undo?.name === call.undo,
  );
  const { returned, ended } = storedCall(facts.view.held(callsSecretOf(facts)), earlier ?? call);
  return returned === undefined || ended?.undone
    ? NONE
    : [[dataKey(call, "returned"), encodePart({ value: returned.value })]];
}

export function stepsToMake(call: WantedCall, why: keyof typeof WHY, facts: Facts): readonly UnorderedStep[] {
  const { name, input, undo, stored } = call;
  const [id, returned] = [callStepId("make", call), dataKey(call, "returned")];
  const ended = encodePart({ inputHash: hashOfInput(input), at: facts.now, ownerUid: facts.owner.uid });
  const data = { [returned]: placeholder("result"), [dataKey(call, "ended")]: ended };
  const secretTexts = earlierTexts(call);
  const binding: Binding = { path: ["data", returned], parts: [{ step: id, field: "result" }] };
  return [
    {
      action: "call",
      id,
      target: facts.owner.target,
      reason: `make ${describeCall(call)}: ${WHY[why]}`,
      name,
      argument: argumentOf(call.id, input, stored),
      ...(undo !== undefined && { undo }),
      ...(!isStarting(call) && { repeats: true }),
      ...(secretTexts.length > 0 && { secretTexts }),
    },
    recordStep(`${id}/end`, data, [binding], `record the result of ${describeCall(call)}`, facts),
  ];
}

export function stepsToUndo(call: CallName, name: string, stored: StoredCall, facts: Facts): readonly UnorderedStep[] {
  const { owner, wanted, view } = facts;
  const [id, ended] = [callStepId("undo", call), dataKey(call, "ended")];
  const undoing: UnorderedStep = {
    action: "call",
    id,
    target: owner.target,
    reason: `undo ${describeCall(call)} with ${name}: ${isTerminating(owner.object) ? "the owner is being deleted" : "it left the spec"}`,
    name,
    argument: argumentOf(call.id, stored.started?.input, stored),
    repeats: true,
    ...(stored.started?.earlier && { secretTexts: stored.started.earlier }),
  };
  // The Secret is not made again for an owner that is being deleted.
  if (!wanted.has(callsSecretOf(facts)) && view.held(callsSecretOf(facts)) === undefined) return [undoing];
  // If the call returns to the spec after a crash, it must not count as made.
  const start = stored.ended
    ? [recordStep(`${id}/start`, { [ended]: null }, NONE, "record the start of the undo", facts)]
    : NONE;
  const end = recordStep(
    `${id}/end`,
    { [ended]: encodePart({ undone: true }) },
    NONE,
    "record that it is undone",
    facts,
  );
  return [...start, undoing, end];
}

function argumentOf(id: string, input: Json | undefined, { returned }: StoredCall): CallStep["argument"] {
  return { id, ...(input !== undefined && { input }), ...(returned?.value !== undefined && { value: returned.value }) };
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
