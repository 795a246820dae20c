import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import { cached } from "../../model/cache.js";
import type { Checked } from "../../model/decode/input-error.js";
import { isObject, NONE, valueAt, type JsonObject } from "../../model/json/json.js";
import { CRD } from "../../model/kinds/custom.js";
import type { Kind } from "../../model/kinds/kind.js";
import type { ApiObject } from "../../model/object.js";
import { flatten } from "../../model/order.js";
import type { Context } from "../input/context.js";
import { podTemplatePath } from "../input/well-known.js";
import { FINDERS_BY_KIND } from "./builtin.js";
import { accountOf, declaresReferences, dependenciesOf, dependsOn, ownersOf } from "./declared.js";
import { aroundPod, operatorsOf, workloadsBehind, type Neighbours } from "./neighbours.js";
import { podReferences } from "./pods.js";
import { CONTAINED, DEFINED, reference, type Reference } from "./reference.js";

/** Everything that an object refers to. `stated` spares a caller that has parsed `depends-on` a second parse. */
export function referencesOf(
  object: ApiObject,
  type: Kind,
  neighbours: Neighbours,
  context: Context,
  stated = dependsOn(object, context),
): Checked<readonly Reference[]> {
  const inferred = inferredReferences(object, type, neighbours);
  if (!declaresReferences(object, context)) return E.right(inferred);
  const all = inferred.concat(accountOf(object), ownersOf(object, context), stated ?? NONE);
  if (context.options.dependencies === undefined) return E.right(all);
  return pipe(
    dependenciesOf(object, context),
    E.map((declared) => all.concat(declared)),
  );
}

/** What an object refers to by virtue of its kind. Only `namedByPod` among these may have to exist. */
export function inferredReferences(object: ApiObject, type: Kind, neighbours: Neighbours): readonly Reference[] {
  const { namespace = "" } = object.metadata;
  const pod = podOf(object, type);
  const around = type.custom ? operatorsOf(type.group, neighbours) : pod && aroundPod(pod, namespace, neighbours);
  const known = FINDERS_BY_KIND.get(type.kind);
  const containers = containersOf(namespace, type);
  if (!around?.length && pod === undefined && known === undefined) return containers;
  const found = flatten([containers, namedByPod(object, type), around]);
  for (const finder of known?.group === type.group ? known.finders : NONE)
    for (const each of finder(object, namespace, neighbours)) {
      found.push(each);
      if (known?.callsPods) found.push(...workloadsBehind(each, neighbours));
    }
  return found;
}

export function namedByPod(object: ApiObject, type: Kind): readonly Reference[] {
  const spec = podOf(object, type)?.spec;
  return isObject(spec) ? podReferences(spec, object.metadata.namespace ?? "", type.custom) : NONE;
}

function podOf(object: ApiObject, type: Kind): JsonObject | undefined {
  const path = podTemplatePath(object, type);
  const pod = path && valueAt(object, path);
  return isObject(pod) ? pod : undefined;
}

/** The Namespace and the CRD of an object. Deleting either deletes the object. */
export function containersOf(namespace: string, { custom, plural, group }: Kind): readonly Reference[] {
  if (!custom || plural === undefined) return namespaceOnly(namespace);
  return [...namespaceOnly(namespace), reference(DEFINED, CRD.group, CRD.kind, "", `${plural}.${group}`)];
}

/** Most objects have no other reference, and share this list. */
const namespaceOnly = cached((namespace): readonly Reference[] =>
  namespace === "" ? [] : [reference(CONTAINED, "", "Namespace", "", namespace)],
);
