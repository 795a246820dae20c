import { cached, interned } from "./cache.js";
import type { ApiObject, Labels } from "./object.js";

export type Ref = {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
};

export type GroupKind = { readonly group: string; readonly kind: string };

/** What makes two objects the same one. It has no version, and `namespace` is empty for a cluster-scoped kind. */
export type Identity = GroupKind & { readonly namespace: string; readonly name: string };

/** One object, or all objects of a kind, narrowed by namespace and labels. */
export type Scope = {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly matchLabels?: Labels;
};

export const groupOf = cached((apiVersion) => interned(apiVersion.slice(0, Math.max(apiVersion.indexOf("/"), 0))));

export function versionOf(apiVersion: string): string {
  return apiVersion.slice(apiVersion.indexOf("/") + 1);
}

export function apiVersionOf(group: string, version: string): string {
  return group === "" ? version : `${group}/${version}`;
}

export function makeRef(apiVersion: string, kind: string, namespace: string | undefined, name: string): Ref {
  return namespace ? { apiVersion, kind, namespace, name } : { apiVersion, kind, name };
}

export function refOf({ apiVersion, kind, metadata }: ApiObject): Ref {
  return makeRef(apiVersion, kind, metadata.namespace, metadata.name);
}

export function identityOfRef({ apiVersion, kind, namespace, name }: Ref): Identity {
  return { group: groupOf(apiVersion), kind, namespace: namespace ?? "", name };
}

export function identityOf({ apiVersion, kind, metadata }: ApiObject): Identity {
  return { group: groupOf(apiVersion), kind, namespace: metadata.namespace ?? "", name: metadata.name };
}

export function sameIdentity(left: Identity, right: Identity): boolean {
  return (
    left.name === right.name &&
    left.kind === right.kind &&
    left.namespace === right.namespace &&
    left.group === right.group
  );
}

/** `Deployment.apps`, or `ConfigMap` in the core group, as ApplySet inventories spell it. */
export function formatGroupKind({ group, kind }: GroupKind): string {
  return group === "" ? kind : qualifiedKinds(group)(kind);
}

const qualifiedKinds = cached((group) => cached((kind) => interned(`${kind}.${group}`)));

export function parseGroupKind(text: string): GroupKind {
  const dot = text.indexOf(".");
  return dot < 0 ? { group: "", kind: text } : { group: text.slice(dot + 1), kind: text.slice(0, dot) };
}

/** `Deployment.apps/shop/web`. No name holds a slash, so each identity has its own key. */
export function keyOf(identity: Identity): string {
  const { namespace, name } = identity;
  const groupKind = formatGroupKind(identity);
  // Unlike a template, `join` gives one flat string, which is smaller and quicker to compare.
  return (namespace === "" ? [groupKind, name] : [groupKind, namespace, name]).join("/");
}

export function parseKey(key: string): Identity | undefined {
  const [groupKind, first, second, ...rest] = key.split("/");
  if (!groupKind || !first || second === "" || rest.length > 0) return undefined;
  return { ...parseGroupKind(groupKind), namespace: second === undefined ? "" : first, name: second ?? first };
}

/** `Deployment shop/web`, for messages. */
export function describe({ kind, namespace, name }: { kind: string; namespace?: string; name: string }): string {
  return namespace ? `${kind} ${namespace}/${name}` : `${kind} ${name}`;
}

export function describeScope({ kind, namespace, name, matchLabels }: Scope): string {
  if (name !== undefined) return describe({ kind, namespace, name });
  const place = namespace === undefined ? "" : ` in namespace ${namespace}`;
  return `the ${kind} objects${place}${matchLabels === undefined ? "" : ` labelled ${formatSelector(matchLabels)}`}`;
}

export function formatSelector(labels: Labels): string {
  return Object.keys(labels)
    .toSorted()
    .map((key) => `${key}=${labels[key]}`)
    .join(",");
}
