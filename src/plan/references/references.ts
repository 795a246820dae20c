import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import { cached } from "../../model/cache.js";
import type { Checked } from "../../model/decode/input-error.js";
import { DEPENDS_ON } from "../../model/format.js";
import { NONE, objectAt } from "../../model/json/json.js";
import { CRD } from "../../model/kinds/custom.js";
import type { Kind } from "../../model/kinds/kind.js";
import type { ApiObject } from "../../model/object.js";
import type { Context } from "../input/context.js";
import { podTemplatePath } from "../input/well-known.js";
import { FINDERS_BY_KIND } from "./builtin.js";
import { dependenciesOf, dependsOn, ownersOf } from "./declared.js";
import { aroundPod, type Neighbours, operatorsOf, workloadsBehind } from "./neighbours.js";
import { podReferences } from "./pods.js";
import { CONTAINED, DEFINED, reference, type Reference } from "./reference.js";

/** Everything that an object refers to. */
export function referencesOf(
  object: ApiObject,
  type: Kind,
  neighbours: Neighbours,
  context: Context,
): Checked<readonly Reference[]> {
  const { namespace = "", ownerReferences, annotations } = object.metadata;
  const template = podTemplatePath(object, type);
  const pod = template && objectAt(object, ...template);
  const spec = objectAt(pod, "spec");
  const found = spec === undefined ? [] : podReferences(spec, namespace, type.custom);
  if (type.custom) found.push(...operatorsOf(type.group, neighbours));
  else if (pod !== undefined) found.push(...aroundPod(pod, namespace, neighbours));
  const known = FINDERS_BY_KIND.get(type.kind);
  for (const finder of known?.group === type.group ? known.finders : NONE)
    for (const each of finder(object, namespace, neighbours))
      found.push(each, ...(known?.callsPods ? workloadsBehind(each, neighbours) : NONE));

  if (ownerReferences !== undefined) found.push(...ownersOf(object, context));
  if (annotations?.[DEPENDS_ON] !== undefined) found.push(...(dependsOn(object, context) ?? []));
  const containers = containersOf(namespace, type);
  const all = found.length === 0 ? containers : containers.concat(found);
  if (context.options.dependencies === undefined) return E.right(all);
  return pipe(
    dependenciesOf(object, context),
    E.map((declared) => all.concat(declared)),
  );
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
