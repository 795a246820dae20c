// An operator's rights follow from what it renders for sample owners.
import { isRight, right, type Either } from "fp-ts/lib/Either.js";
import { sampleSpecs } from "../analysis/crd/samples.js";
import type { Permissions } from "../analysis/permissions/grants.js";
import { controllerPermissions } from "../controller/permissions.js";
import { explainErrors } from "../explain/index.js";
import type { InputError, InputErrors } from "../model/decode/input-error.js";
import type { Desired } from "../model/desired.js";
import { NONE, objectAt, stringAt } from "../model/json/json.js";
import { builtinKind } from "../model/kinds/builtin.js";
import type { ApiObject } from "../model/object.js";
import { messageOf } from "../model/thrown.js";
import { prepare } from "../plan/replan/prepared.js";
import { snapshot } from "../snapshot/snapshot.js";
import type { OperatorKind, OperatorOptions } from "./options.js";

const SAMPLE = "sample";

export function crdsOf({ kinds }: OperatorOptions): ApiObject[] {
  return [...new Set(kinds.flatMap(({ kind }) => crdOf(kind) ?? NONE))];
}

const crdOf = (kind: OperatorKind["kind"]): ApiObject | undefined => (kind as { readonly crd?: ApiObject }).crd;

export async function rightsOf(
  operator: OperatorOptions,
  lease: { readonly namespace: string; readonly name: string },
  namespaces: readonly string[] | undefined,
): Promise<readonly Permissions[]> {
  const { kinds, definitions = NONE, rules = NONE, events, options } = operator;
  const crds = [...crdsOf(operator), ...definitions] as ApiObject[];
  const specs = await Promise.all(kinds.map((kind) => specsOf(kind, crds)));
  const { dependencies, byProducts, readiness } = options ?? {};
  const given = { snapshot: orFail(snapshot(crds)), lease, namespaces, events, dependencies, byProducts, readiness };
  const needed = orFail(controllerPermissions(specs.flat(), given));
  const served: readonly (string | undefined)[] = rules.length === 0 ? NONE : (namespaces ?? [undefined]);
  return [...new Set([...needed.map(({ namespace }) => namespace), ...served])].map((namespace) => ({
    namespace,
    rules: [
      ...(needed.find((each) => each.namespace === namespace)?.rules ?? NONE),
      ...(served.includes(namespace) ? rules : NONE),
    ],
  }));
}

/** The remedies of `controllerPermissions` name its own arguments. */
function inOurTerms(error: InputError): InputError {
  if (error.at[0] === "options.snapshot")
    return { ...error, at: [], remedy: "Add its CRD to the option `definitions` of runOperator." };
  if (!error.at[0]?.startsWith("specs[")) return error;
  return { ...error, at: [], remedy: "List it, and whatever else follows the hold, in its kind's option `alsoWants`." };
}

function orFail<T>(result: Either<InputErrors, T>): T {
  if (isRight(result)) return result.right;
  const texts = result.left.map((error) => explainErrors([inOurTerms(error)]));
  throw new Error([...new Set(texts)].join("\n\n"));
}

async function specsOf(entry: OperatorKind, crds: readonly ApiObject[]): Promise<Desired[]> {
  const { kind, samples = NONE, alsoWants = NONE } = entry;
  const crd = crds.find(
    (each) =>
      stringAt(each, "spec", "names", "kind") === kind.kind &&
      kind.apiVersion.startsWith(`${stringAt(each, "spec", "group")}/`),
  );
  const isNamespaced = crd
    ? stringAt(crd, "spec", "scope") !== "Cluster"
    : builtinKind(kind.apiVersion, kind.kind)?.namespaced;
  const render = async (sample: object): Promise<Desired> => {
    const metadata = { name: SAMPLE, uid: SAMPLE, ...(isNamespaced !== false && { namespace: SAMPLE }) };
    const given = sample as ApiObject;
    const owner = {
      ...given,
      apiVersion: kind.apiVersion,
      kind: kind.kind,
      metadata: { ...metadata, ...objectAt(given, "metadata") },
    };
    const desired = (await entry.render(orFail(kind.check?.(owner) ?? right(owner)) as ApiObject)) as Desired;
    orFail(prepare(desired));
    return desired;
  };
  const made = crd === undefined ? [{}] : sampleSpecs(crd, SAMPLE).map((spec) => ({ spec }));
  const results = await Promise.allSettled([...samples, ...made].map(render));
  // Values that were made up may not suit the render function. But one sample has to use every field.
  const failure = results.slice(0, samples.length || 1).find((result) => result.status === "rejected");
  if (failure !== undefined) {
    const which =
      samples.length > 0
        ? "one of its `samples`"
        : `a made-up owner. Give the kind \`samples: [{ spec }]\` that use every field`;
    throw new Error(
      `the rights for ${kind.kind} are unknown, because it cannot render ${which}.\n${messageOf(failure.reason)}`,
    );
  }
  const specs = results.flatMap((result) => (result.status === "fulfilled" ? result.value : NONE));
  const [{ manager, owner, namespace }] = specs as [Desired];
  return alsoWants.length === 0 ? specs : [...specs, { manager, owner, namespace, objects: alsoWants }];
}
