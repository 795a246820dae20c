// Links that the caller spells out: ownerReferences, `depends-on`, and rules of their own.
import * as t from "io-ts";
import { KindName, list, Name, Namespace, oneOf, RefCodec } from "../../model/decode/codecs.js";
import { DEPENDS_ON } from "../../model/format.js";
import { decode, errorsOf, labelOf } from "../../model/decode/input-error.js";
import type { ApiObject, OwnerReference } from "../../model/object.js";
import { groupOf, type GroupKind, type Identity, type Ref } from "../../model/ref.js";
import { calling, type Context } from "../context.js";
import { DECLARED, DECLARED_READY, GATED, link, type Link } from "./link.js";

function isClusterScoped(groupKind: GroupKind, { view, owner }: Context): boolean {
  if (groupKind.kind === owner.kind.kind && groupKind.group === owner.kind.group) return !owner.kind.namespaced;
  const found = view.kind(groupKind);
  return found.state === "present" && !found.kind.namespaced;
}

/** The identity that a reference names, given the namespace that it stands in. */
export function resolveRef({ apiVersion, kind, name, namespace }: Ref, beside: string, context: Context): Identity {
  const group = groupOf(apiVersion);
  return { group, kind, namespace: isClusterScoped({ group, kind }, context) ? "" : namespace || beside, name };
}

export function ownerOf({ apiVersion, kind, name }: OwnerReference, namespace: string, context: Context): Identity {
  return resolveRef({ apiVersion, kind, name }, namespace, context);
}

/** Garbage collection deletes an object whose owners it cannot find. */
export function ownerLinks({ metadata }: ApiObject, namespace: string, context: Context): Link[] {
  return (metadata.ownerReferences ?? []).map((reference) => {
    const owner = ownerOf(reference, namespace, context);
    return link(GATED, owner.group, owner.kind, owner.namespace, owner.name, reference.apiVersion);
  });
}

/** `GROUP/namespaces/NAMESPACE/KIND/NAME` or `GROUP/KIND/NAME`, separated by commas. `undefined` if it is malformed. */
export function dependsOnLinks({ metadata }: ApiObject, context: Context): Link[] | undefined {
  const links: Link[] = [];
  for (const entry of metadata.annotations?.[DEPENDS_ON]?.split(",") ?? []) {
    if (entry.trim() === "") continue;
    const [, group, namespace = "", kind, name] =
      /^([a-z0-9.-]*)\/(?:namespaces\/([^/]+)\/)?([^/]+)\/([^/]+)$/.exec(entry.trim()) ?? [];
    if (group === undefined || !KindName.is(kind) || !Name.is(name) || !Namespace.is(namespace)) return undefined;
    const place = isClusterScoped({ group, kind }, context) ? "" : namespace || metadata.namespace || context.namespace;
    links.push(link(DECLARED_READY, group, kind, place, name));
  }
  return links;
}

const Dependencies = list(t.intersection([RefCodec, t.partial({ until: oneOf("exists", "ready") })], "an object"));

export function callerLinks(object: ApiObject, namespace: string, context: Context): Link[] {
  return (context.options.dependencies ?? []).flatMap((rule, index) => {
    const at = `options.dependencies[${index}]`;
    const found: unknown = calling(context.errors, at, object, () => rule(object)) ?? [];
    if (!Dependencies.is(found)) {
      context.errors.push(...errorsOf(decode(Dependencies, found, at, labelOf(object))));
      return [];
    }
    return found.map((dependency) => ({
      ...resolveRef(dependency, namespace || context.namespace, context),
      apiVersion: dependency.apiVersion,
      bond: dependency.until === "ready" ? DECLARED_READY : DECLARED,
    }));
  });
}
