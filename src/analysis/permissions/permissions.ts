import * as E from "fp-ts/lib/Either.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { pipe } from "fp-ts/lib/function.js";
import { unlessErrors, type Checked, type InputError, type InputErrors } from "../../model/decode/input-error.js";
import type { DesiredArgument } from "../../model/desired.js";
import { RUN_ONCE } from "../../model/format.js";
import { sorted, stringAt } from "../../model/json/json.js";
import { CRD } from "../../model/kinds/custom.js";
import type { KubeObject } from "../../model/object.js";
import type { PlanOptions } from "../../model/plan-options.js";
import type { Read } from "../../model/problem.js";
import {
  formatGroupKind,
  identityOf,
  identityOfRef,
  keyOf,
  parseGroupKind,
  type Identity,
  type Scope,
} from "../../model/ref.js";
import type { AnyStatus } from "../../model/typed.js";
import { inputFor } from "../../plan/derive/wanted.js";
import { checkInput, definitionsAmong, type CheckedInput } from "../../plan/input/check.js";
import { choice, holdsData, keepChoice } from "../../plan/input/choices.js";
import { contextFor, type Context, type PlanInput } from "../../plan/input/context.js";
import { isOnlyNamed, type Member } from "../../plan/input/member.js";
import { resolveOwnerReference, resolveRef } from "../../plan/input/refs.js";
import { POD } from "../../plan/input/well-known.js";
import { planPass } from "../../plan/plan.js";
import { byProductsOf } from "../../plan/references/by-products.js";
import { CLAIM } from "../../plan/rules/members/claims.js";
import { mayRecreate } from "../../plan/rules/members/replace.js";
import { isStatefulSet, templatesOf } from "../../plan/rules/members/stateful-sets.js";
import { CONTROLLER_REVISION } from "../../plan/rules/orphaned-pods.js";
import { WITH_LISTED_PODS } from "../../plan/rules/workloads.js";
import { Coverage, questionOf } from "../../snapshot/coverage.js";
import { nothingKnown, type Knowledge, type Snapshot } from "../../snapshot/snapshot.js";
import { View } from "../../snapshot/view.js";
import { knowledgeIn } from "../options.js";
import { ANY_ENTROPY, variantsOf } from "../variants.js";
import { toGrantRoles } from "./escalation.js";
import { toPermissions, type Grant, type Permissions } from "./grants.js";
import { withOptionalKinds } from "./optional-kinds.js";

export interface PermissionsOptions extends PlanOptions {
  /** Where custom kinds are defined: a snapshot with their CRDs, or with discovery. Its other objects do not matter. */
  readonly snapshot?: Snapshot;
}

type Place = Omit<Identity, "name">;

/** Some verbs on one kind in one namespace. */
interface Need extends Place {
  readonly verbs: readonly string[];
  readonly subresource?: string | undefined;
}

function need({ group, kind, namespace }: Place, verbs: readonly string[], subresource?: string): Need {
  return { group, kind, namespace, verbs, subresource };
}

/** The least RBAC rules with which `reconcile` can install `desired`, keep it in shape, prune it and tear it down. */
export function permissions<Owner extends KubeObject = KubeObject, Status extends AnyStatus = AnyStatus>(
  desired: DesiredArgument<Owner, Status>,
  options: PermissionsOptions = {},
): E.Either<InputErrors, Permissions[]> {
  return pipe(
    E.Do,
    E.bind("known", () => knowledgeIn(options)),
    E.bind("checked", () => checkInput(desired, { now: 0, entropy: ANY_ENTROPY, ...options })),
    E.let("given", ({ known, checked }) => withOptionalKinds(known, checked)),
    E.let("blank", ({ given }) => definitionsOnly(given)),
    // A plan that knows nothing asks for everything that it would read.
    E.bind("planned", ({ blank, checked }) => planPass(blank, checked)),
    E.flatMap(({ given, blank, checked, planned }) => {
      const variants = variantsOf(checked);
      const derived = (checked.desired.derive ? [checked, ...variants] : []).flatMap(
        (each) => inputFor(each, contextFor(new View(blank), each)).derived.manifests,
      );
      const definitions = [...checked.definitions, ...definitionsAmong([...derived, ...checked.finalObjects])];
      const inputOn = (knowledge: Knowledge, each: CheckedInput): PlanInput =>
        inputFor(each, contextFor(new View(knowledge, definitions), each));
      const reads = [planned, ...RA.rights(variants.map((each) => planPass(blank, each)))].flatMap(
        ({ plan }) => plan.reads,
      );
      const asItIs = checked.desired.derive === undefined ? [] : [inputOn(given, checked)];
      return rulesFor(reads, [inputOn(blank, checked), ...variants.map((each) => inputOn(blank, each)), ...asItIs]);
    }),
  );
}

function rulesFor(reads: readonly Read[], inputs: readonly [PlanInput, ...PlanInput[]]): Checked<Permissions[]> {
  const members = inputs.flatMap(({ wanted }) => wanted.values());
  const input = { ...inputs[0], wanted: { ...inputs[0].wanted, values: () => members } };
  const observed = inputs
    .flatMap(({ derived }) => derived.observed)
    .map(({ scope }): Read => ({ verb: "read", ...scope }));
  const needs = [
    ...[...reads, ...observed].flatMap(toRead),
    ...inputs.flatMap((each) =>
      each.derived.calls.flatMap(({ after }) => after.map((ref) => need(resolveRef(ref, each), ["get"]))),
    ),
    ...forOwner(input),
    ...forMembers(input),
    ...forOthers(input),
  ];
  const typed = needs.map((need) => ({ ...need, type: input.view.catalog.versions(need)[0] }));
  const grants = typed.flatMap(({ type, namespace, verbs, subresource }): Grant[] => {
    if (type?.plural === undefined) return [];
    const resource = subresource ? `${type.plural}/${subresource}` : type.plural;
    return [{ namespace: type.namespaced ? namespace : "", group: type.group, resource, verbs }];
  });
  const undefinedKinds = [
    ...reads.filter((read) => read.verb === "discover"),
    ...typed.filter(({ type }) => type?.plural === undefined),
  ];
  const errors = sorted(undefinedKinds.map(formatGroupKind)).map((kind): InputError => ({
    code: "invalid",
    at: ["options.snapshot"],
    object: kind,
    cause: "nothing defines this kind, and rules need its plural",
    remedy: "Pass a snapshot that holds its CRD, or its discovery document.",
  }));
  return unlessErrors(
    errors,
    toPermissions(
      grants,
      inputs.flatMap(({ wanted }) => wanted.values().flatMap((member) => toGrantRoles(member, wanted))),
    ),
  );
}

function definitionsOnly({ store, kinds }: Knowledge): Knowledge {
  const empty = nothingKnown();
  const definitions = store.ofKind(CRD).map((crd) => [identityOf(crd), crd] as const);
  return {
    ...empty,
    kinds,
    store: empty.store.with(definitions),
    coverage: new Coverage([{ apiVersion: `${CRD.group}/v1`, kind: CRD.kind }], []),
  };
}

function toRead(read: Read): Need[] {
  return read.verb === "discover" ? [] : [need(questionOf(read), [read.name === undefined ? "list" : "get"])];
}

function forOwner({ owner: { identity, exists }, desired, wanted }: PlanInput): Need[] {
  const hasStatus = desired.status !== undefined || desired.standardConditions || wanted.statusFragments.length > 0;
  const isReferenced = wanted
    .values()
    .some((member) => !member.isOwner && [member.namespace, ""].includes(identity.namespace));
  return [
    need(identity, exists ? ["get", "patch"] : ["create", "get", "patch"]),
    ...(hasStatus ? [need(identity, ["patch"], "status")] : []),
    // Some clusters, such as OpenShift, ask for this before they accept `blockOwnerDeletion`.
    ...(isReferenced ? [need(identity, ["update"], "finalizers")] : []),
  ];
}

/** An inventory lists kinds and namespaces apart, so each kind is listed in each namespace. */
function forMembers(input: PlanInput): Need[] {
  const { records, identity } = input.owner;
  const members = input.wanted.values().filter(({ isOwner }) => !isOwner);
  const kinds = new Set(members.map(formatGroupKind));
  const namespaces = new Set([identity.namespace, ...members.map(({ namespace }) => namespace)]);
  const byProducts = byProductsOf(
    members.flatMap((member) => (isOnlyNamed(member) ? [] : member.manifest)),
    input,
  );
  const writes = members.flatMap((member) => {
    // Some clusters ask for `delete` before they let an object's ownerReferences change, as they do when it becomes kept.
    const hasFixedOwners =
      holdsData(member) && keepChoice(member.manifest) === undefined && !member.manifest.metadata.ownerReferences;
    const stays = hasFixedOwners && !mayRecreate(member, input);
    const made = byProducts.of(member.manifest).map(({ target }) => need(identityOfRef(target), ["delete", "get"]));
    return [
      need(member, stays ? ["create", "get", "patch"] : ["create", "delete", "get", "patch"]),
      ...made,
      ...around(member, input),
    ];
  });
  const lists = sorted([...kinds, ...records.kinds]).flatMap((kind) => {
    const isNamespaced = input.view.catalog.versions(parseGroupKind(kind))[0]?.namespaced;
    return (isNamespaced ? sorted([...namespaces, ...records.namespaces]).filter(Boolean) : [""]).map((namespace) => {
      const isLeaving = !kinds.has(kind) || (namespace !== "" && !namespaces.has(namespace));
      return need({ ...parseGroupKind(kind), namespace }, isLeaving ? ["delete", "get", "list", "patch"] : ["list"]);
    });
  });
  return writes.concat(lists);
}

/** The rights on a member's claims, pods and other owners. */
function around(member: Member, input: PlanInput): Need[] {
  const { manifest, namespace } = member;
  const blocked = (manifest.metadata.ownerReferences ?? []).filter(({ blockOwnerDeletion }) => blockOwnerDeletion);
  const readsPods = WITH_LISTED_PODS.has(formatGroupKind(member)) || choice(manifest, RUN_ONCE);
  // Taking a StatefulSet's reference off a retained claim is a change of ownerReferences too.
  const mayDisown =
    stringAt(manifest, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") !== undefined ||
    input.owner.records.claimsOf.includes(keyOf(member));
  return [
    ...(isStatefulSet(member) && templatesOf(manifest).length > 0
      ? [need({ ...CLAIM, namespace }, mayDisown ? ["delete", "get", "list", "patch"] : ["get", "list", "patch"])]
      : []),
    // An owner that is deleted in the middle of a replacement has to stop the pods itself, or to annotate them.
    ...(isStatefulSet(member) && mayRecreate(member, input)
      ? [need({ ...POD, namespace }, ["delete", "get", "patch"])]
      : []),
    ...(readsPods ? [need({ ...POD, namespace }, ["list"])] : []),
    ...(isStatefulSet(member) ? [need({ ...CONTROLLER_REVISION, namespace }, ["get"])] : []),
    ...blocked.map((each) => need(resolveOwnerReference(each, namespace, input), ["update"], "finalizers")),
  ];
}

function forOthers(context: Context): Need[] {
  const { desired, owner } = context;
  const place = (scope: Scope): Identity => resolveRef({ ...scope, name: "" }, context);
  const patched = [...(desired.contributions ?? []).map(({ target }) => target), ...owner.records.targets].map(place);
  const deleted = [...(desired.sweep ?? []), ...owner.records.byProducts.map(({ target }) => target)].map(place);
  const certificates = deleted.filter((each) => formatGroupKind(each) === "Certificate.cert-manager.io");
  const secrets = certificates.map(({ namespace }) => ({ group: "", kind: "Secret", namespace }));
  return [
    ...patched.map((each) => need(each, ["get", "patch"])),
    ...[...deleted, ...secrets].map((each) => need(each, ["delete", "get"])),
  ];
}
