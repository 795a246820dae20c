// Members that are no longer wanted.
import { left } from "fp-ts/lib/Either.js";
import { memberOf } from "../../../diff/field-set.js";
import { applyEntry, entriesOf, fieldsOfEntry } from "../../../diff/managers.js";
import { DISPOSABLE, GENERATED } from "../../../model/format.js";
import { NONE, objectAt } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { identityOf, refOf, sameIdentity, type Identity } from "../../../model/ref.js";
import { lastingValues } from "../../derive/generated.js";
import { leaveData } from "../../derive/lasting-data.js";
import { keepChoice } from "../../input/choices.js";
import type { Context, PlanInput } from "../../input/context.js";
import { isFinalizing } from "../../input/finalize.js";
import { isKept } from "../../input/keep.js";
import { inventoryCovering, isOnRecord, type Owner } from "../../input/owner.js";
import { byProductsOf } from "../../references/by-products.js";
import { remember, type Recording } from "../../tasks/recording.js";
import { result, type Result } from "../../tasks/result.js";
import type { Facts, Removal } from "../facts.js";
import { isProvenMember } from "../members/claim.js";
import { missingFieldsProblem } from "../members/missing-fields.js";
import { isRestoredMember, looksRestored } from "../members/restored.js";
import { checkingContainers, keptInside } from "./containers.js";
import { spareNeeded } from "./needs-of-kept.js";
import { foreignReferences } from "./other-owners.js";
import { deletion, release, removal, spareShared, type Removals } from "./removal.js";
import { tearDown } from "./teardown.js";

export function prune(input: Facts): Result {
  const [unjudged, members, strangers]: [Removal[], ApiObject[], ApiObject[]] = [[], [], []];
  for (const live of isFinalizing(input) ? NONE : input.unwanted(input.owner.records.kinds)) {
    if (!isInInventory(identityOf(live), input.owner)) continue;
    const problem = missingFieldsProblem(live, input);
    if (problem !== undefined) unjudged.push(removal("keep", live, input, () => left(problem)));
    else (isProvenMember(live, input) || isRestoredMember(live, input) ? members : strangers).push(live);
  }
  const decided = isTerminating(input.owner.object) ? tearDown(members, input) : leave(members, input);
  const unproven = strangers.filter((live) => mayBeMember(live, input));
  const notes = decided.notes.concat(unproven.map(unprovenNote));
  const tasks = unjudged.concat(checkingContainers(decided.tasks, input), keptInside(decided.tasks, unproven, input));
  const whileHeld: Recording = ({ goesAhead }) =>
    remember(
      inventoryCovering(
        tasks.filter((task) => !goesAhead(task)).map(({ live }) => identityOf(live)),
        input.owner,
      ),
    );
  return result({ ...decided, notes, tasks, records: tasks.length === 0 ? NONE : [whileHeld] });
}

/** A restore or a copy puts our marks on objects in places where the set has never been. */
function isInInventory(identity: Identity, owner: Owner): boolean {
  return !sameIdentity(identity, owner.identity) && isOnRecord(identity, owner);
}

function leave(members: readonly ApiObject[], input: PlanInput): Removals {
  const [plain, kept, generated]: [ApiObject[], ApiObject[], ApiObject[]] = [[], [], []];
  for (const live of members)
    if (isTerminating(live)) plain.push(live);
    else if (isKept(identityOf(live), undefined, live, input)) kept.push(live);
    else (holdsValues(live, input) && keepChoice(live) !== false ? generated : plain).push(live);
  // Without a claim that outlives the owner, such a Secret can still go with the owner.
  const keepsOwner =
    generated.length > 0 &&
    !input.hasLastWork &&
    !leaveData([...input.wanted.values().map(({ manifest }) => manifest), ...kept], input);
  const releases = kept.map((live) => release(live, "it left the spec, and is kept", input));
  const needed = spareNeeded(plain, releases, input);
  const { going, ...shared } = spareShared(needed.rest, input);
  const byProducts = byProductsOf(going, input);
  const tasks = going
    .map((live) => deletion(live, "it left the spec", byProducts, input))
    .concat(
      releases,
      needed.tasks,
      generated.map((live) => release(live, "it left the spec, and holds a generated value", input, { keepsOwner })),
      shared.tasks,
    );
  const staying = [...kept, ...needed.tasks.map(({ live }) => live), ...generated];
  return {
    ...result({ notes: [...staying.map(keptNote), ...shared.notes], edges: needed.edges, errors: byProducts.errors }),
    tasks,
  };
}

/** Whether a Secret with generated values has one that lasts, or a key that somebody else has added. */
function holdsValues(live: ApiObject, { manager }: Context): boolean {
  const { annotations } = live.metadata;
  if (annotations?.[GENERATED] === undefined) return false;
  const ours = objectAt(fieldsOfEntry(applyEntry(entriesOf(live), manager)), "f:data");
  const isTheirs = (key: string): boolean =>
    ours?.[memberOf(key)] === undefined && !annotations[DISPOSABLE]?.split(",").includes(key);
  return lastingValues(live).length > 0 || Object.keys(objectAt(live, "data") ?? {}).some(isTheirs);
}

/** A controller that copies our marks onto an object of its own also puts its reference there. */
function mayBeMember(live: ApiObject, context: Context): boolean {
  return looksRestored(live, context) && !foreignReferences(live, context).some(({ controller }) => controller);
}

function unprovenNote(live: ApiObject): Problem {
  const cause =
    "it has the set's marks and is not wanted, but no managedFields entry shows that we applied it, as after a restore";
  return { code: "unproven", target: refOf(live), cause, remedy: "It stays. Delete it yourself if it is not needed." };
}

function keptNote(live: ApiObject): Problem {
  const remedy =
    'Delete it yourself if it is not needed. To have such objects pruned, annotate them kubeplan/keep: "false".';
  return { code: "kept", target: refOf(live), cause: "it left the spec, and stays in the cluster", remedy };
}
