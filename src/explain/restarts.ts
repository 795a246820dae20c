import type { Restarts } from "../model/step.js";
import { styled, type Line } from "./lines.js";

const MAX_FIELDS = 4;

/** Such as "StatefulSet restarts, because spec.template.spec.securityContext.fsGroup changes". */
export function restartLine(workload: string, { effect, fields }: Omit<Restarts, "workload">): Line {
  const what = effect === "restart" ? "restarts" : "loses pods";
  const why = fields.length > 0 ? changeOf(fields) : effect === "restart" ? "it is replaced" : "it is deleted";
  return [styled("bold", workload), " ", styled("red", what), `, because ${why}`];
}

export function changeOf(fields: readonly string[]): string {
  const named = fields.slice(0, MAX_FIELDS).join(", ");
  const more = fields.length > MAX_FIELDS ? ` and ${fields.length - MAX_FIELDS} more` : "";
  return `${named}${more} ${fields.length === 1 ? "changes" : "change"}`;
}
