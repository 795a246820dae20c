// What a plan's own steps mean, for the runner and for `applyPlan` alike.
import { redigested } from "../diff/digest.js";
import { shortHash } from "../model/format.js";
import { withValues } from "../model/json/edit.js";
import type { Json, JsonObject } from "../model/json/json.js";
import type { ApiObject } from "../model/object.js";
import { identityOf, identityOfRef, type Identity } from "../model/ref.js";
import type { Binding, ReplyField, VerifyStep, WriteStep } from "../model/step.js";

type Edit = readonly [Identity, ApiObject | undefined];

/** The objects in a verified scope that are not as the plan saw them. `undefined` is one that has gone. */
export function unaccounted({ accounted, scope, exact }: VerifyStep, found: readonly ApiObject[]): Edit[] {
  const keyIn = ({ namespace, name }: VerifyStep["accounted"][number]): string =>
    exact ? `${namespace ?? ""}/${name}` : name;
  const versions = new Map(accounted.map((each) => [keyIn(each), each.resourceVersion]));
  const present = new Set(found.map(({ metadata }) => keyIn(metadata)));
  const changed = found.filter(
    ({ metadata }) =>
      !versions.has(keyIn(metadata)) ||
      (versions.get(keyIn(metadata)) || metadata.resourceVersion) !== metadata.resourceVersion,
  );
  const gone = exact ? accounted.filter((each) => !present.has(keyIn(each))) : [];
  return [
    ...changed.map((object): Edit => [identityOf(object), object]),
    ...gone.map(({ namespace, name }): Edit => [identityOfRef({ ...scope, namespace, name }), undefined]),
  ];
}

/**
 * A step's body with the values from earlier replies filled in. Its digest is worked out again, because a body shares
 * its values with the caller's manifest, which may have changed since the plan was made.
 */
export function boundBody(
  { action, body, bindings = [] }: WriteStep,
  replyTo: (step: string) => { readonly [Field in ReplyField["field"]]?: string | number } | undefined,
): JsonObject {
  const valueOf = ({ parts, hashed }: Binding): Json | undefined => {
    const values = parts.map((part) => (typeof part === "string" ? part : replyTo(part.step)?.[part.field]));
    if (hashed) return shortHash(values.join(""));
    return values.length === 1 ? values[0] : values.join("");
  };
  const filled = withValues(
    body,
    bindings.map((binding) => [binding.path, valueOf(binding)]),
  );
  return action === "create" || action === "update" ? redigested(filled as ApiObject) : filled;
}
