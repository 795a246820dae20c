import type { Step } from "../model/step.js";
import type { Style } from "./lines.js";

/** What a step means to a reader. `quiet` is the reads and the bookkeeping, which change nothing that was asked for. */
export type Effect = "create" | "update" | "delete" | "quiet";

export const LOOKS: Readonly<Record<Effect, { readonly mark: string; readonly style: Style }>> = {
  create: { mark: "+", style: "green" },
  update: { mark: "~", style: "yellow" },
  delete: { mark: "-", style: "red" },
  quiet: { mark: "·", style: "dim" },
};

export function effectOf(step: Step): Effect {
  switch (step.action) {
    case "create":
    case "delete":
      return step.action;
    case "update":
    case "status":
      return "update";
    case "patch":
      return isInventory(step) ? "quiet" : "update";
    case "confirm":
    case "verify":
    case "wait":
      return "quiet";
  }
}

export function verbOf(step: Step): string {
  return isInventory(step) ? "record" : step.action;
}

function isInventory(step: Step): boolean {
  return step.action === "patch" && (step.purpose === "widen" || step.purpose === "narrow");
}
