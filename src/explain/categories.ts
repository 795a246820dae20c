import { isWrite, type Step } from "../model/step.js";
import type { Style } from "./lines.js";

/** What a step means to a reader. `quiet` is the reads and the bookkeeping, which change nothing that was asked for. */
export type Category = "create" | "update" | "delete" | "quiet";

export const APPEARANCE: Readonly<Record<Category, { readonly mark: string; readonly style: Style }>> = {
  create: { mark: "+", style: "green" },
  update: { mark: "~", style: "yellow" },
  delete: { mark: "-", style: "red" },
  quiet: { mark: "·", style: "dim" },
};

export function categoryOf(step: Step): Category {
  if (step.action === "call") return "update";
  if (!isWrite(step) || isInventory(step)) return "quiet";
  return step.action === "create" || step.action === "delete" ? step.action : "update";
}

export function verbOf(step: Step): string {
  return isInventory(step) ? "record" : step.action;
}

function isInventory(step: Step): boolean {
  return (
    step.action === "patch" && (step.purpose === "widen" || step.purpose === "narrow" || step.purpose === "record")
  );
}
