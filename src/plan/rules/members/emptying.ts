import { emptyingPatch } from "../../../apiserver/emptied.js";
import { mergePatch } from "../../../apiserver/index.js";
import { applyEntry, entriesOf, fieldsOfEntries, fieldsOfEntry } from "../../../diff/managers.js";
import { isEmpty, isList, isObject, type Json, type JsonObject } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import { patchStep, type Address } from "../../tasks/steps.js";
import type { UnorderedStep } from "../../tasks/task.js";

export function emptyingStep(
  address: Address,
  live: ApiObject,
  body: JsonObject,
  manager: string,
  subresource: "status" | undefined,
): { readonly step: UnorderedStep; readonly emptied: ApiObject } | undefined {
  if (!holdsEmpty(body)) return undefined;
  const ours = applyEntry(entriesOf(live), manager, subresource);
  const others = fieldsOfEntries(entriesOf(live).filter((entry) => entry !== ours));
  const patch = emptyingPatch(body, live, fieldsOfEntry(ours), others, address.kind.schema);
  if (patch === undefined) return undefined;
  const edit = { body: patch, changes: [], reason: "empty what an apply cannot: the server would merge it to null" };
  return { step: patchStep("clear", address, live, edit, subresource), emptied: mergePatch(live, patch) as ApiObject };
}

function holdsEmpty(value: Json | undefined): boolean {
  if (isList(value)) return value.length === 0 || value.some(holdsEmpty);
  if (!isObject(value)) return false;
  for (const key in value) if (holdsEmpty(value[key])) return true;
  return isEmpty(value);
}
