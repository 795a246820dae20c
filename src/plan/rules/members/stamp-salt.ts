// Puts the uids of a stamp's sources into a hash. Only those who can read a source know its uid.
import { shortHash } from "../../../model/format.js";
import { NONE } from "../../../model/json/json.js";
import { isSecret } from "../../../model/object.js";
import { keyOf, sameIdentity } from "../../../model/ref.js";
import type { Binding } from "../../../model/step.js";
import type { Source } from "../../input/stamps.js";
import { stepId } from "../../tasks/step-id.js";
import { creates } from "../../tasks/task.js";
import type { Facts } from "../facts.js";
import { saltOfOwner } from "../owner-salt.js";
import type { StampValue } from "./assumed-stamps.js";
import { liveSource } from "./stamp-content.js";

export function withUids(hash: string, sources: readonly Source[], input: Facts): StampValue {
  const parts = [hash, ...sources.flatMap((source) => uidAfterPlan(source, input) ?? NONE)];
  if (parts.length === 1) return { parts };
  return parts.every((part) => typeof part === "string")
    ? { parts: [shortHash(parts.join(""))] }
    : { parts, hashed: true };
}

function uidAfterPlan(source: Source, input: Facts): Binding["parts"][number] | undefined {
  if (sameIdentity(source, input.owner.identity) && isSecret(source)) return saltOfOwner(input) ?? input.owner.uid;
  if (creates(input.writes.get(source))) return { step: stepId("create", { key: keyOf(source) }), field: "uid" };
  return liveSource(source, input)?.metadata.uid;
}
