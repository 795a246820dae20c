// Hot loop: planning a large set mostly waits for memory. Objects of one kind and namespace share their lookup tables, and lie
// together in a server's list, so it is quicker to plan them together. test/property/at-rest.long.test.ts checks that
// this changes no plan.
import type { Placed } from "../../model/decode/read-objects.js";
import { concatMap, flatten } from "../../model/order.js";

/** Fewer fit in the processor's cache in any order. */
const MANY = 256;

export function byKindAndNamespace(manifests: readonly Placed[]): readonly Placed[] {
  if (manifests.length < MANY) return manifests;
  const kinds = new Map<string, Map<string | undefined, Placed[]>>();
  for (const each of manifests) {
    const { kind, metadata } = each.object;
    let namespaces = kinds.get(kind);
    if (namespaces === undefined) kinds.set(kind, (namespaces = new Map<string | undefined, Placed[]>()));
    const group = namespaces.get(metadata.namespace);
    if (group === undefined) namespaces.set(metadata.namespace, [each]);
    else group.push(each);
  }
  return concatMap([...kinds.values()], (namespaces) => flatten([...namespaces.values()]));
}
