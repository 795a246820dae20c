// What a storage driver reports while it grows a volume to the size that its claim asks for.
import { quantityAmount } from "../../../diff/quantity.js";
import { stringAt, valueAt, type JsonObject } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import { timestamp } from "../../../model/time.js";
import { conditionOf, timeAt } from "../pod-state.js";
import { condition, conditionsWith, setStatus, type SyncContext } from "../sync.js";
import type { PodOptions } from "../types.js";

export type ExpansionSettings = Required<Pick<PodOptions, "startMs" | "expansion">>;

/** Returns when the attempt ends. A failed attempt is made again only for another size. */
export function expand(
  { client, server, nowMs }: SyncContext,
  claim: ApiObject,
  volume: ApiObject,
  { startMs, expansion }: ExpansionSettings,
): number {
  const storage = valueAt(claim, ["spec", "resources", "requests", "storage"]);
  const amountAt = (field: string): bigint => quantityAmount(valueAt(claim, ["status", field, "storage"])) ?? 0n;
  const wanted = quantityAmount(storage) ?? 0n;
  if (wanted <= amountAt("capacity")) return Infinity;
  const report = (
    state: string | undefined,
    conditions: Record<string, JsonObject | undefined>,
    more?: JsonObject,
  ): void =>
    setStatus(server, claim, {
      allocatedResources: { storage },
      allocatedResourceStatuses: state === undefined ? undefined : { storage: state },
      conditions: conditionsWith(claim, { ControllerResizeError: undefined, ...conditions }),
      ...more,
    });

  if (wanted !== amountAt("allocatedResources")) {
    const Resizing = { type: "Resizing", status: "True", lastTransitionTime: timestamp(nowMs) };
    report("ControllerResizeInProgress", { Resizing });
    return Infinity;
  }
  if (stringAt(claim, "status", "allocatedResourceStatuses", "storage") !== "ControllerResizeInProgress")
    return Infinity;
  const dueMs = timeAt(conditionOf(claim, "Resizing"), "lastTransitionTime") + startMs;
  if (dueMs > nowMs) return dueMs;
  const outcome = expansion(claim);
  if (outcome === "fails") {
    const message = "the storage driver cannot provide this size";
    const ControllerResizeError = condition(claim, nowMs, "ControllerResizeError", true, { message });
    report("ControllerResizeInfeasible", { ControllerResizeError });
  } else if (outcome === "succeeds") {
    client.patch(volume, { spec: { capacity: { storage } } });
    report(undefined, { Resizing: undefined }, { capacity: { storage } });
  }
  return Infinity;
}
