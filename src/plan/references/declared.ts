// References that the caller spells out: ownerReferences, a token's account, `depends-on`, and `options.dependencies`.
import * as E from "fp-ts/lib/Either.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { pipe } from "fp-ts/lib/function.js";
import * as t from "io-ts";
import { KindName, list, Name, Namespace, oneOf, RefCodec } from "../../model/decode/codecs.js";
import type { Checked, FieldError, InputError } from "../../model/decode/input-error.js";
import { DEPENDS_ON } from "../../model/format.js";
import { childPath, NONE } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import type { Dependency } from "../../model/plan-options.js";
import { sameIdentity } from "../../model/ref.js";
import { callEach } from "../input/callbacks.js";
import type { Context } from "../input/context.js";
import type { Member } from "../input/member.js";
import { isClusterScopedKind, resolveOwnerReference, resolveRef } from "../input/refs.js";
import { invalid } from "../input/wanted.js";
import { accountOfToken } from "../input/well-known.js";
import { DECLARED, DECLARED_READY, OWNED, reference, type Reference } from "./reference.js";

export function declaresReferences(object: ApiObject, { options }: Context): boolean {
  const { ownerReferences, annotations } = object.metadata;
  return (ownerReferences ?? options.dependencies ?? annotations?.[DEPENDS_ON] ?? accountOfToken(object)) !== undefined;
}

/** The token controller deletes a token Secret whose account it cannot find. */
export function accountOf(object: ApiObject): readonly Reference[] {
  const name = accountOfToken(object);
  return name === undefined ? NONE : [reference(OWNED, "", "ServiceAccount", object.metadata.namespace ?? "", name)];
}

/** Garbage collection deletes an object whose owners it cannot find. */
export function ownersOf({ metadata }: ApiObject, context: Context): Reference[] {
  return (metadata.ownerReferences ?? []).map((each) => {
    const { group, kind, namespace, name } = resolveOwnerReference(each, metadata.namespace ?? "", context);
    return reference(OWNED, group, kind, namespace, name, each.apiVersion);
  });
}

/** `GROUP/namespaces/NAMESPACE/KIND/NAME` or `GROUP/KIND/NAME`, separated by commas. `undefined` if it is malformed. */
export function dependsOn({ metadata }: ApiObject, context: Context): readonly Reference[] | undefined {
  const annotation = metadata.annotations?.[DEPENDS_ON];
  if (annotation === undefined) return NONE;
  const references: Reference[] = [];
  for (const entry of annotation.includes(",") ? annotation.split(",") : [annotation]) {
    const text = entry.trim();
    if (text === "") continue;
    const [, group, namespace = "", kind, name] = ENTRY.exec(text) ?? NONE;
    if (group === undefined || !KindName.is(kind) || !Name.is(name) || !Namespace.is(namespace)) return undefined;
    const place = isClusterScopedKind({ group, kind }, context)
      ? ""
      : namespace || metadata.namespace || context.namespace;
    references.push(reference(DECLARED_READY, group, kind, place, name));
  }
  return references;
}

const ENTRY = /^([a-z0-9.-]*)\/(?:namespaces\/([^/]+)\/)?([^/]+)\/([^/]+)$/;

const Dependencies = list(t.intersection([RefCodec, t.partial({ until: oneOf("exists", "ready") })], "an object"));

export function dependenciesOf(object: ApiObject, context: Context): Checked<readonly Reference[]> {
  const toReference = (dependency: Dependency): Reference => ({
    ...resolveRef(dependency, context, object.metadata.namespace || context.namespace),
    apiVersion: dependency.apiVersion,
    relation: dependency.until === "ready" ? DECLARED_READY : DECLARED,
  });
  return pipe(callEach("dependencies", Dependencies, object, context), E.map(RA.map(toReference)));
}

/** What is wrong with the references that a manifest declares. `stated` is what `dependsOn` gives for it. */
export function declarationErrors(
  { manifest, place, namespace }: Member,
  stated: readonly Reference[] | undefined,
  context: Context,
): readonly InputError[] {
  const { ownerReferences } = manifest.metadata;
  if (ownerReferences === undefined && stated !== undefined) return NONE;
  const { owner, view } = context;
  const unreachable = (ownerReferences ?? []).flatMap((each, index): FieldError[] => {
    const named = resolveOwnerReference(each, namespace, context);
    const isOwnerElsewhere =
      each.uid === owner.uid &&
      named.namespace !== owner.identity.namespace &&
      sameIdentity({ ...named, namespace: owner.identity.namespace }, owner.identity);
    if (!isOwnerElsewhere && !(namespace === "" && view.catalog.versions(named)[0]?.namespaced)) return [];
    const cause = `garbage collection looks for ${each.kind} ${each.name} only in the dependent's own namespace`;
    const remedy = "Remove the reference. kubeplan deletes the object when the owner goes.";
    return [{ field: `metadata.ownerReferences[${index}]`, cause, remedy }];
  });
  const errors = stated === undefined ? [MALFORMED_DEPENDS_ON, ...unreachable] : unreachable;
  return errors.map((error) => invalid({ object: manifest, place }, error));
}

const MALFORMED_DEPENDS_ON: FieldError = {
  field: childPath("metadata.annotations", DEPENDS_ON),
  cause: "it is not a list of object references",
  remedy:
    "Write GROUP/namespaces/NAMESPACE/KIND/NAME or GROUP/KIND/NAME, with commas between several; the core group is empty.",
};
