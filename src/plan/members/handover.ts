// Which other managers' fields become ours before an apply.
import { appliedFields, type FieldSet } from "../../diff/field-set.js";
import { applyEntry, entriesOf, fieldsOfEntry, handOver, type Entries } from "../../diff/managers.js";
import { setOf } from "../../model/format.js";
import { objectAt, sorted, stringAt } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { groupOf } from "../../model/ref.js";
import { isRetired, type Context } from "../context.js";
import type { Member } from "./member.js";
import { ledgersOn } from "../../model/ledger.js";
import type { Surroundings } from "../surroundings.js";

/** Installers whose whole manifest ours replaces. Fields set by `kubectl edit`, `scale` or `rollout` are others'. */
const INSTALLERS = new Set(["kubectl", "kubectl-client-side-apply", "kubectl-last-applied", "helm"]);

interface Takeover {
  readonly adopting: boolean;
  readonly claim?: FieldSet;
}

export function entriesBeforeApply(
  member: Member,
  live: ApiObject,
  body: ApiObject,
  { adopting, claim }: Takeover,
  around: Surroundings,
): Entries {
  const { context } = around;
  const { manager, desired } = context;
  let entries = entriesOf(live);
  if (adopting || claim !== undefined || desired.retire !== undefined || desired.takeOver !== undefined) {
    let wanted: FieldSet | undefined;
    entries = handOver(entries, {
      manager,
      apiVersion: body.apiVersion,
      subresource: undefined,
      retired: (entry) => isRetired(context, entry.manager) || (adopting && INSTALLERS.has(entry.manager ?? "")),
      yielding: (entry) => adopting || desired.takeOver?.includes(entry.manager ?? "") === true,
      wanted: () => (wanted ??= appliedFields(body, member.type)),
      claim,
      shared: [...ledgersOn(live).values()].flatMap((ledger) => ledger?.lists.map(({ path }) => path) ?? []),
    });
    if (member !== around.wanted.fragment) entries = withoutRetiredSubresources(entries, context);
  }
  return isLeftToAutoscaler(member, entries, around)
    ? handOver(entries, { ...noHandover(manager, body), disown: REPLICAS })
    : entries;
}

function noHandover(manager: string, { apiVersion }: ApiObject): Parameters<typeof handOver>[1] {
  return {
    manager,
    apiVersion,
    subresource: undefined,
    retired: () => false,
    yielding: () => false,
    wanted: () => ({}),
  };
}

/** We write no subresource of a member, so a former manager's values there stay, owned by nobody. */
function withoutRetiredSubresources(entries: Entries, context: Context): Entries {
  const kept = entries.filter(
    (entry) => !entry.subresource || entry.manager === context.manager || !isRetired(context, entry.manager),
  );
  return kept.length === entries.length || kept.length === 0 ? entries : kept;
}

const REPLICAS: FieldSet = { "f:spec": { "f:replicas": {} } };
const AUTOSCALER = { group: "autoscaling", kind: "HorizontalPodAutoscaler" };

/** Dropping `replicas` while it is ours alone resets it to 1, until the autoscaler notices. Letting go of it first does not. */
function isLeftToAutoscaler(member: Member, entries: Entries, { context, wanted }: Surroundings): boolean {
  if (objectAt(member.manifest, "spec")?.replicas !== undefined) return false;
  if (objectAt(fieldsOfEntry(applyEntry(entries, context.manager)), "f:spec", "f:replicas") === undefined) return false;

  const scales = (object: ApiObject): boolean => {
    const field = (name: string): string | undefined => stringAt(object, "spec", "scaleTargetRef", name);
    const group = groupOf(field("apiVersion") ?? member.type.apiVersion);
    return field("name") === member.name && (field("kind") ?? "Deployment") === member.kind && group === member.group;
  };
  if (wanted.all.some((other) => other.namespace === member.namespace && scales(other.manifest))) return true;
  // Not knowing is no reason to scale down.
  if (context.view.gap(AUTOSCALER, undefined, member.namespace, {}) !== undefined) return true;
  return context.view
    .select(AUTOSCALER, member.namespace, {})
    .some((each) => scales(each) && setOf(each) !== context.owner.setId);
}

/** Names who gives up what, for the step's reason. */
export function handoverReason(before: Entries, after: Entries, manager: string): string {
  const losers = before
    .filter((entry) => !after.includes(entry) && entry.manager !== manager)
    .flatMap((entry) => entry.manager ?? []);
  return losers.length === 0
    ? "settle which fields are ours before the apply"
    : `take over fields from ${sorted(losers).join(", ")}`;
}
