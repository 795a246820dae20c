import { isNonEmpty } from "fp-ts/lib/Array.js";
import { left, right, type Either } from "fp-ts/lib/Either.js";
import { Coverage } from "../../snapshot/coverage.js";
import { PlanOptionsCodec, type DesiredArgument, type PlanOptions } from "../../model/desired.js";
import type { KubeObject } from "../../model/object.js";
import type { AnyStatus } from "../../model/typed.js";
import { decode, errorsOf, type InputErrors } from "../../model/decode/input-error.js";
import { CRD } from "../../model/kinds/custom.js";
import {
  formatGroupKind,
  groupOf,
  identityOf,
  identityOfRef,
  parseGroupKind,
  type GroupKind,
} from "../../model/ref.js";
import { knowledgeOf, nothingKnown, checkSnapshot, type Knowledge, type Snapshot } from "../../snapshot/snapshot.js";
import type { Context } from "../../plan/context.js";
import { checkInput, contextFor } from "../../plan/input.js";
import { resolveRef } from "../../plan/links/declared.js";
import { collectWanted } from "../../plan/members/collect.js";
import { isKept } from "../../plan/members/keep.js";
import type { Wanted } from "../../plan/members/member.js";
import { mayRecreate } from "../../plan/members/replace.js";
import { planPass } from "../../plan/plan.js";
import { byProductsOf } from "../../plan/rules/by-products/made.js";
import { allowGranting } from "./escalation.js";
import { Grants, type Permissions } from "./grants.js";

export interface PermissionsOptions extends PlanOptions {
  /** Where custom kinds are defined: a snapshot with their CRDs, or with discovery. Its other objects do not matter. */
  readonly snapshot?: Snapshot;
}

type Allow = (groupKind: GroupKind, namespace: string, verbs: readonly string[], subresource?: string) => void;

/** The least RBAC rules with which `reconcile` can install `desired`, keep it in shape, prune it and tear it down. */
export function permissions<Owner extends KubeObject = KubeObject, Status extends AnyStatus = AnyStatus>(
  desired: DesiredArgument<Owner, Status>,
  options: PermissionsOptions = {},
): Either<InputErrors, Permissions[]> {
  const given: unknown = options;
  if (!PlanOptionsCodec.is(given))
    return left([...errorsOf(decode(PlanOptionsCodec, given, "options"))] as InputErrors);
  const misused =
    options.snapshot === undefined ? [] : [...errorsOf(checkSnapshot(options.snapshot, "options.snapshot"))];
  if (isNonEmpty(misused)) return left(misused);
  const input = checkInput(desired, { now: 0, ...options });
  if (input._tag === "Left") return input;
  const knowledge = definitionsOnly(options.snapshot);
  // A plan that knows nothing asks for everything that it would read.
  const planned = planPass(knowledge, input.right, { setbacks: new Map(), canRead: false });
  if (planned._tag === "Left") return planned;

  const context = contextFor(knowledge, input.right, new Map());
  const wanted = collectWanted(input.right.manifests, context);
  const grants = new Grants();
  const undefinedKinds = new Set<string>();
  const allow: Allow = (groupKind, namespace, verbs, subresource) => {
    const [kind] = context.view.catalog.versions(groupKind);
    if (kind?.plural === undefined) undefinedKinds.add(formatGroupKind(groupKind));
    else
      grants.allow(
        kind.namespaced ? namespace : "",
        kind.group,
        subresource ? `${kind.plural}/${subresource}` : kind.plural,
        verbs,
      );
  };
  for (const read of planned.right.plan.reads) {
    if (read.verb === "discover") undefinedKinds.add(formatGroupKind(read));
    else
      allow({ group: groupOf(read.apiVersion), kind: read.kind }, read.namespace ?? "", [
        read.name === undefined ? "list" : "get",
      ]);
  }
  allowOwner(wanted, context, allow);
  allowMembers(wanted, context, allow);
  allowOthers(context, allow);
  for (const member of wanted.all) allowGranting(member, wanted, grants);

  const errors = [...undefinedKinds].toSorted().map((kind) => ({
    code: "invalid" as const,
    at: ["options.snapshot"],
    object: kind,
    cause: "nothing defines this kind, and rules need its plural",
    remedy: "Pass a snapshot that holds its CRD, or its discovery document.",
  }));
  return isNonEmpty(errors) ? left(errors) : right(grants.list());
}

function definitionsOnly(snapshot: Snapshot | undefined): Knowledge {
  const empty = nothingKnown();
  if (snapshot === undefined) return empty;
  const { store, kinds } = knowledgeOf(snapshot);
  const definitions = store.ofKind(CRD).map((crd) => [identityOf(crd), crd] as const);
  return {
    ...empty,
    kinds,
    store: empty.store.with(definitions),
    coverage: new Coverage([{ apiVersion: `${CRD.group}/v1`, kind: CRD.kind }], []),
  };
}

function allowOwner(wanted: Wanted, context: Context, allow: Allow): void {
  const { owner, desired } = context;
  const { identity } = owner;
  allow(identity, identity.namespace, owner.exists ? ["get", "patch"] : ["create", "get", "patch"]);
  if (desired.status !== undefined || desired.standardConditions || wanted.statusFragments.length > 0)
    allow(identity, identity.namespace, ["patch"], "status");
  // Some clusters, such as OpenShift, ask for this before they accept `blockOwnerDeletion`.
  const isReferenced = wanted.all.some(
    (member) => member !== wanted.fragment && [member.namespace, ""].includes(identity.namespace),
  );
  if (isReferenced) allow(identity, identity.namespace, ["update"], "finalizers");
}

/** An inventory lists kinds and namespaces apart, so each kind is listed in each namespace. */
function allowMembers(wanted: Wanted, context: Context, allow: Allow): void {
  const { records, identity } = context.owner;
  const members = wanted.all.filter((member) => member !== wanted.fragment);
  const kinds = new Set(members.map(formatGroupKind));
  const namespaces = new Set([identity.namespace, ...members.map(({ namespace }) => namespace)]);
  for (const member of members) {
    const stays = isKept(member, member.manifest, undefined, context) && !mayRecreate(member, context);
    allow(member, member.namespace, stays ? ["create", "get", "patch"] : ["create", "delete", "get", "patch"]);
    for (const { target } of byProductsOf(member.manifest, context))
      allow(identityOfRef(target), target.namespace ?? "", ["delete", "get"]);
  }
  for (const kind of new Set([...kinds, ...records.kinds])) {
    const isNamespaced = context.view.catalog.versions(parseGroupKind(kind))[0]?.namespaced;
    for (const namespace of isNamespaced ? new Set([...namespaces, ...records.namespaces]) : [""]) {
      const isLeaving = !kinds.has(kind) || (namespace !== "" && !namespaces.has(namespace));
      if (namespace !== "" || !isNamespaced)
        allow(parseGroupKind(kind), namespace, isLeaving ? ["delete", "get", "list", "patch"] : ["list"]);
    }
  }
}

function allowOthers(context: Context, allow: Allow): void {
  const { desired, owner } = context;
  const place = (scope: {
    apiVersion: string;
    kind: string;
    namespace?: string;
  }): Parameters<Allow>[0] & { namespace: string } => resolveRef({ ...scope, name: "" }, context.namespace, context);
  for (const target of [...(desired.contributions ?? []).map((each) => each.target), ...owner.records.targets].map(
    place,
  ))
    allow(target, target.namespace, ["get", "patch"]);
  for (const target of [...(desired.sweep ?? []), ...owner.records.byProducts.map((each) => each.target)].map(place)) {
    allow(target, target.namespace, ["delete", "get"]);
    const isCertificate = formatGroupKind(target) === "Certificate.cert-manager.io";
    if (isCertificate) allow({ group: "", kind: "Secret" }, target.namespace, ["delete", "get"]);
  }
}
