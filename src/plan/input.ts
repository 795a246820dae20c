// Checks what the caller gave, once, and sets the scene for each plan made from it.
import { left, right, type Either } from "fp-ts/lib/Either.js";
import { DesiredCodec, PlanOptionsCodec, type Desired, type PlanOptions } from "../model/desired.js";
import { decode, errorsOf, labelOf, type InputError, type InputErrors } from "../model/decode/input-error.js";
import { isObject } from "../model/json/json.js";
import { isDefinition } from "../model/kinds/custom.js";
import { ANY } from "../model/kinds/schema.js";
import type { ApiObject } from "../model/object.js";
import type { Problem } from "../model/problem.js";
import { readObject, readObjects, tryWalk } from "../model/decode/read-objects.js";
import type { Knowledge } from "../snapshot/snapshot.js";
import { toWire } from "../model/decode/wire.js";
import { normalise } from "../diff/normalise.js";
import { builtinKind } from "../model/kinds/builtin.js";
import { Catalog } from "../snapshot/catalog.js";
import type { Context } from "./context.js";
import type { Manifest } from "./members/collect.js";
import { resolveOwner } from "./owner/owner.js";
import { View } from "../snapshot/view.js";

export interface Input {
  readonly desired: Desired;
  readonly options: PlanOptions;
  readonly owner: ApiObject;
  readonly manifests: readonly Manifest[];
  /** The CRDs among the manifests, in wire form. */
  readonly definitions: readonly ApiObject[];
  /** What is wrong with the manifests. It is reported together with whatever planning finds in the others. */
  readonly errors: readonly InputError[];
}

export function checkInput(desired: Desired, options: PlanOptions): Either<InputErrors, Input> {
  const fatal = [
    ...(DesiredCodec.is(desired) ? [] : errorsOf(decode(DesiredCodec, desired, "desired"))),
    ...(PlanOptionsCodec.is(options) ? [] : errorsOf(decode(PlanOptionsCodec, options, "options"))),
  ];
  const given: unknown = desired;
  const owner = isObject(given) && isObject(given.owner) ? readOwner(given.owner, fatal) : undefined;
  if (fatal.length === 0 && desired.standardConditions === true && options.now === undefined) {
    fatal.push({
      code: "invalid",
      at: ["options"],
      field: "now",
      cause: "standard conditions need the time",
      remedy: "Pass `now`.",
    });
  }
  const listed = isObject(given) && Array.isArray(given.objects) ? given.objects : [];
  const { objects: manifests, errors } = readObjects(listed, "objects", "manifest");
  if (fatal.length > 0 || owner === undefined) return left([...fatal, ...errors] as InputErrors);
  return right({
    desired,
    options,
    owner,
    manifests,
    definitions: manifests.flatMap(({ object }) => (isDefinition(object) ? definitionIn(object) : [])),
    errors,
  });
}

/** The owner goes into the plan, so it is copied in wire form even when it looks plain. */
function readOwner(value: unknown, errors: InputError[]): ApiObject | undefined {
  const read = readObject(value, "owner", "live");
  const owner = read._tag === "Left" ? read : tryWalk("owner", read.right, () => toWire(read.right, ANY) as ApiObject);
  errors.push(...errorsOf(owner));
  return owner._tag === "Left" ? undefined : owner.right;
}

/** A CRD that cannot be normalised defines nothing here, and is reported when it is planned. */
function definitionIn(crd: ApiObject): ApiObject[] {
  const kind = builtinKind(crd.apiVersion, crd.kind);
  try {
    return kind === undefined ? [] : [normalise(crd, kind, "").value];
  } catch {
    return [];
  }
}

export function contextFor(
  knowledge: Knowledge,
  { desired, options, ...input }: Input,
  setbacks: ReadonlyMap<string, Problem>,
): Context {
  const view = new View(knowledge, new Catalog(knowledge, input.definitions));
  const owner = resolveOwner(input.owner, view);
  const errors: InputError[] = [];
  if (owner.kind.namespaced && owner.identity.namespace === "") {
    errors.push({
      code: "invalid",
      at: ["owner"],
      object: labelOf(input.owner),
      field: "metadata.namespace",
      cause: "it is missing",
      remedy: "Set it.",
    });
  }
  return {
    desired,
    manager: desired.manager,
    policy: desired.policy ?? {},
    options,
    now: options.now === undefined ? undefined : new Date(options.now).getTime(),
    view,
    owner,
    namespace: desired.namespace || owner.identity.namespace,
    setbacks,
    errors,
    notes: [],
  };
}
