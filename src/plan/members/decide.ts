// What happens to one wanted object: nothing, a create, an update, a replacement, or a problem.
import { entriesOf } from "../../diff/managers.js";
import { previewApply } from "../../apiserver/index.js";
import { CREATE_ONLY } from "../../model/format.js";
import { equal, numberAt, type JsonObject } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { keyOf } from "../../model/ref.js";
import { choice } from "../choices.js";
import type { Context } from "../context.js";
import { Task, type Move } from "../graph/task.js";
import { addressOf, createMove, foldMove, waitMove } from "../moves.js";
import { unknownProblem } from "../problems.js";
import { canReferToOwner, render, type Filling, type Rendered } from "./body.js";
import { claim } from "./claim.js";
import { handoverReason } from "./handover.js";
import { isKept } from "./keep.js";
import type { Member } from "./member.js";
import { immutableProblem, isOutlivedToken, mayRecreate, replaceMoves } from "./replace.js";
import { strippedProblem } from "./stripped.js";
import { planUpdate } from "./update.js";
import { withFrozenContent } from "./create-only.js";
import type { Surroundings } from "../surroundings.js";

export interface Decision {
  readonly member: Member;
  /** The live object, if it is in the set. */
  readonly live: ApiObject | undefined;
  /** None if it is as it should be. */
  readonly task: Task | undefined;
  readonly needsTeardown: boolean;
}

export function taskFor(member: Member, work: readonly Move[] | Problem, expected?: () => ApiObject): Task {
  const { key, target } = addressOf(member, member.type);
  return new Task(`write:${key}`, target, work, expected);
}

export function flawProblem({ flaw, ...member }: Member): Problem | undefined {
  const { target } = addressOf(member, member.type);
  return flaw && { code: "malformed", target, cause: `${flaw.field}: ${flaw.cause}`, remedy: flaw.remedy };
}

export function decide(member: Member, stamps: readonly Filling[] | Problem, around: Surroundings): Decision {
  const { context } = around;
  if (member.atRest && !("code" in stamps) && stamps.length === 0) return resting(member, context);
  const live = member.unplaceable === undefined ? member.stored : undefined;
  const seen =
    live === undefined && member.unplaceable === undefined
      ? context.view.find(member, member.type.apiVersion)
      : undefined;
  const standing = live && claim(member, live, context);
  const rendered = render(member, live, "code" in stamps ? [] : stamps, around);

  // A create that fails if the object exists assumes nothing, and its success is proof.
  const unknown =
    seen?.state === "unknown" && (seen.failure?.forbidden !== true || context.setbacks.has(`create:${keyOf(member)}`));
  const problem =
    member.unplaceable ??
    (member.flaw && flawProblem(member)) ??
    (unknown ? unknownProblem(addressOf(member, member.type).target, seen) : undefined) ??
    ("code" in stamps ? stamps : undefined);
  let task: Task | undefined;
  if (problem !== undefined) task = taskFor(member, problem);
  else if (live === undefined || standing === undefined) task = creation(member, rendered, [], around);
  else task = forExisting(member, live, standing, rendered, around);
  return { member, live: standing === "ours" ? live : undefined, task, needsTeardown: rendered.needsTeardown };
}

function resting(member: Member, context: Context): Decision {
  const { manifest, stored: live } = member;
  const needsTeardown = !canReferToOwner(member, context) && !isKept(member, manifest, live, context);
  return { member, live, task: undefined, needsTeardown };
}

function forExisting(
  member: Member,
  live: ApiObject,
  standing: ReturnType<typeof claim>,
  rendered: Rendered,
  around: Surroundings,
): Task | undefined {
  if (isTerminating(live)) {
    const wait = waitMove(
      addressOf(member, member.type),
      "gone",
      "it is wanted, but still being deleted",
      live.metadata.uid,
    );
    return creation(member, rendered, [wait], around);
  }
  const createOnly = choice(member.manifest, CREATE_ONLY) === true;
  if (typeof standing !== "string")
    return createOnly && standing.code === "not-ours" ? undefined : taskFor(member, standing);
  if (isOutlivedToken(member, live, around))
    return replacement(member, live, rendered, "its ServiceAccount is another one now", around);
  if (!createOnly) return inPlace(member, live, rendered, standing === "adopt", around);
  const frozen = standing === "ours" ? withFrozenContent(member, live, rendered.body, around) : undefined;
  return frozen && inPlace(frozen, live, render(frozen, live, [], around), false, around);
}

function inPlace(
  member: Member,
  live: ApiObject,
  rendered: Rendered,
  adopting: boolean,
  around: Surroundings,
): Task | undefined {
  const { context } = around;
  const stripped = strippedProblem(live, context);
  if (stripped !== undefined) return taskFor(member, stripped);

  const update = planUpdate(member, live, rendered, adopting, around);
  const refusal = context.setbacks.size === 0 ? undefined : context.setbacks.get(`update:${keyOf(member)}`);
  if (update.verdict === "immutable" || (refusal?.code === "immutable" && update.moves.length > 0)) {
    const cause = update.verdict === "immutable" ? update.cause : (refusal?.cause ?? "");
    return mayRecreate(member, context)
      ? replacement(member, live, rendered, cause, around)
      : taskFor(member, immutableProblem(member, cause));
  }
  const { entries, moves, expected } = update;
  const folds = entries.length > 0 && entries !== live.metadata.managedFields;
  if (!folds && moves.length === 0) return undefined;
  const fold = folds
    ? [
        foldMove(
          addressOf(member, member.type),
          live,
          entries,
          handoverReason(entriesOf(live), entries, context.manager),
        ),
      ]
    : [];
  return taskFor(member, [...fold, ...moves], () => withGeneration(live, expected));
}

function creation(
  member: Member,
  { body, bindings }: Rendered,
  before: readonly Move[],
  { context }: Surroundings,
): Task {
  const address = addressOf(member, member.type);
  const create = createMove(address, body, bindings, "it does not exist");
  return new Task(`write:${address.key}`, address.target, [...before, create], () =>
    fresh(member, create.body, context.manager),
  );
}

function replacement(
  member: Member,
  live: ApiObject,
  rendered: Rendered,
  why: string,
  { context }: Surroundings,
): Task {
  return taskFor(member, replaceMoves(member, live, rendered, why), () =>
    fresh(member, rendered.body, context.manager),
  );
}

function fresh({ type }: Member, body: JsonObject, manager: string): ApiObject {
  return previewApply(undefined, body, type, manager);
}

/** So that readiness does not take the old status for the new spec's. */
export function withGeneration(live: ApiObject, next: ApiObject): ApiObject {
  const generation = numberAt(live, "metadata", "generation");
  const content = ({ metadata, kind, apiVersion: _, status: __, ...rest }: ApiObject): Record<string, unknown> =>
    kind === "Deployment" ? { ...rest, annotations: metadata.annotations } : rest;
  if (generation === undefined || equal(content(live) as ApiObject, content(next) as ApiObject)) return next;
  return { ...next, metadata: { ...next.metadata, generation: generation + 1 } };
}
