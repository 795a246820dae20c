// An operator's rights follow from what it renders for sample owners.
import { isRight, right, type Either } from "fp-ts/lib/Either.js";
import { sampleSpecs } from "../analysis/crd/samples.js";
import type { Permissions } from "../analysis/permissions/grants.js";
import { controllerPermissions } from "../controller/permissions.js";
import { explainErrors } from "../explain/index.js";
import { printableLines } from "../explain/printable.js";
import type { InputError, InputErrors } from "../model/decode/input-error.js";
import type { Desired } from "../model/desired.js";
import { NONE, objectAt, stringAt } from "../model/json/json.js";
import { builtinKind } from "../model/kinds/builtin.js";
import type { ApiObject } from "../model/object.js";
import { groupOf } from "../model/ref.js";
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
      stringAt(each, "spec", "group") === groupOf(kind.apiVersion),
  );
  const made = crd === undefined ? [{}] : sampleSpecs(crd, SAMPLE).map((spec) => ({ spec }));
  const results = await Promise.allSettled(
    [...samples, ...made].map((each) => rendered(ownerOf(each, kind, crd), entry)),
  );
  const specs = results.flatMap((result) => (result.status === "fulfilled" ? result.value : NONE));
  const failed = results.findIndex((result) => result.status === "rejected");
  const why = failed < 0 ? "" : messageOf((results[failed] as PromiseRejectedResult).reason);
  if (failed >= 0 && failed < samples.length) throw new Error(`${kind.kind} cannot render samples[${failed}].\n${why}`);
  // Made-up values may not suit the schema or the render function. The first made-up owner is the one with every field.
  if (failed >= 0 && samples.length === 0) {
    const text = `${kind.kind} cannot render ${results.length - specs.length} of ${results.length} made-up owners, so rights may be missing. Give the kind \`samples: [{ spec }]\` that use every field.\n${why}`;
    if (failed === 0) throw new Error(text);
    process.stderr.write(`warning: ${printableLines(text)}\n`);
  }
  const [{ manager, owner, namespace }] = specs as [Desired];
  return alsoWants.length === 0 ? specs : [...specs, { manager, owner, namespace, objects: alsoWants }];
}

function ownerOf(sample: object, { apiVersion, kind }: OperatorKind["kind"], crd: ApiObject | undefined): ApiObject {
  const isNamespaced = crd ? stringAt(crd, "spec", "scope") !== "Cluster" : builtinKind(apiVersion, kind)?.namespaced;
  const metadata = { name: SAMPLE, uid: SAMPLE, ...(isNamespaced !== false && { namespace: SAMPLE }) };
  return { ...sample, apiVersion, kind, metadata: { ...metadata, ...objectAt(sample as ApiObject, "metadata") } };
}

async function rendered(owner: ApiObject, { kind, render }: OperatorKind): Promise<Desired> {
  const desired = (await render(orFail(kind.check?.(owner) ?? right(owner)) as ApiObject)) as Desired;
  orFail(prepare(desired));
  return desired;
}
