// What a controller would do for every owner, found out with reads alone.
import { isLeft } from "fp-ts/lib/Either.js";
import { erasedFieldsProblem } from "../analysis/crd/erased.js";
import { outlookOf } from "../analysis/outlook.js";
import type { Json } from "../model/json/json.js";
import type { Kind } from "../model/kinds/kind.js";
import type { ApiObject, KubeObject } from "../model/object.js";
import { sortedBy } from "../model/order.js";
import type { Outcome, OwnerPreview } from "../model/outcome.js";
import { identityOf, type Ref } from "../model/ref.js";
import { lackingFunction } from "../plan/progress.js";
import { drive } from "../run/driver.js";
import { fetchAll, fetchObject } from "../run/fetch.js";
import type { ReconcileOptions } from "../run/options.js";
import { nothingKnown, wrap } from "../snapshot/snapshot.js";
import { unreadableObject } from "./cache.js";
import { discoverOwners, SYSTEM_CLOCK } from "./driver.js";
import { describeSource } from "./informer.js";
import { ownerSources } from "./informers.js";
import { checkOptions, WORKERS } from "./options.js";
import { previewing } from "./pass.js";
import { scopeOf } from "./reading.js";
import { isOfKind, servedBy } from "./state.js";
import type { ControllerOptions, ManyKindsOptions, Options, OwnerKind } from "./types.js";
import { driven, rendered, timeOf } from "./worker.js";

interface FleetPreview {
  owners: OwnerPreview[];
  /** The kinds that the server does not serve, if any. They may have owners in another version. */
  unserved?: Pick<Ref, "apiVersion" | "kind">[];
}

const CALLER = "previewController";

/** The first plan for every owner that these options would serve, and what may follow it. It sends nothing but GET, and makes no call. */
export function previewController<Owner extends KubeObject = KubeObject>(
  options: ControllerOptions<Owner>,
): Promise<FleetPreview>;
export function previewController<const Owners extends readonly unknown[]>(
  options: ManyKindsOptions<Owners>,
): Promise<FleetPreview>;
export async function previewController(given: unknown): Promise<FleetPreview> {
  const options = checkOptions(given, CALLER);
  const kinds = await discoverOwners(options, CALLER);
  const listed = await Promise.all(kinds.map((kind) => listOwners(kind, options)));
  await refuseAbsentNamespaces(listed.flat(), options);
  const served = sortedBy(
    listed.flat().filter((owner) => servedBy(options, owner) >= 0),
    (owner) => {
      const { kind, namespace, name } = identityOf(owner);
      return `${kind} ${namespace} ${name}`;
    },
  );
  const [owners, waiting] = [[] as OwnerPreview[], served.entries()];
  const worker = async (): Promise<void> => {
    for (const [index, owner] of waiting) owners[index] = await previewOf(owner, kinds, options);
  };
  await Promise.all(Array.from({ length: options.workers ?? WORKERS }, worker));
  const types = new Map(
    options.kinds.map(({ kind: { apiVersion, kind } }) => [`${apiVersion} ${kind}`, { apiVersion, kind }]),
  );
  const unserved = [...types.values()].filter((type) => !kinds.some((each) => isOfKind(each, type)));
  return { owners, ...(unserved.length > 0 && { unserved }) };
}

/** A preview that left out some owners would pass for one of them all. */
async function listOwners(kind: Kind, options: Options): Promise<ApiObject[]> {
  const owners: (readonly ApiObject[])[] = [];
  for (const source of ownerSources(kind, options)) {
    const list = await drive(
      fetchAll(scopeOf(source.watch), kind.plural ?? ""),
      options.send,
      {},
      options.clock?.after,
    );
    const failure = (why: string): Error => new Error(`${CALLER}: ${describeSource(source)} cannot be listed: ${why}`);
    if (isLeft(list)) throw failure(list.left.message);
    const [unreadable] = list.right.unreadable;
    if (unreadable) throw failure(unreadableObject(unreadable.item, unreadable.error));
    owners.push(list.right.objects);
  }
  return owners.flat();
}

/** A list in a misspelt namespace is empty, which would pass for "no changes". */
async function refuseAbsentNamespaces(owners: readonly ApiObject[], options: Options): Promise<void> {
  const inUse = new Set(owners.map(({ metadata }) => metadata.namespace));
  for (const name of options.namespaces?.filter((each) => !inUse.has(each)) ?? []) {
    const fetching = fetchObject({ apiVersion: "v1", kind: "Namespace", name }, "namespaces");
    const found = await drive(fetching, options.send, {}, options.clock?.after);
    if (!isLeft(found) && found.right.length === 0)
      throw new Error(`${CALLER}: the namespace ${name} does not exist. Check its spelling.`);
  }
}

async function previewOf(owner: ApiObject, kinds: readonly Kind[], options: Options): Promise<OwnerPreview> {
  const { send, maxRestarting, clock = SYSTEM_CLOCK } = options;
  const known = nothingKnown();
  const store = known.store.with([[identityOf(owner), owner]]);
  const all: ReconcileOptions = {
    ...timeOf(options),
    ...options.options,
    ...(maxRestarting !== undefined && { maxRestarting, turn: "granted" }),
    snapshot: wrap({ ...known, store, kinds: kinds.filter(({ custom }) => custom) }),
  };
  const served = options.kinds[servedBy(options, owner)] as OwnerKind;
  const spec = await rendered(served, owner, {
    options,
    clock,
    outside: (run) => Promise.resolve(run()),
  });
  const { outcome, planned } = await driven(previewing(owner, spec, all), all, { send, clock, options });
  if (planned === undefined || outcome.state === "invalid" || outcome.state === "retry")
    return { owner, outcome, plan: undefined };
  const { plan } = planned;
  const foreseen = [
    erasedFieldsProblem(owner, "crd" in served.kind ? (served.kind.crd as Json) : undefined),
    ...plan.steps.map((step) => (step.action === "call" ? lackingFunction(step, served.calls) : undefined)),
  ].filter((each) => each !== undefined);
  const blocked = { ...outcome, state: "blocked", problems: [...outcome.problems, ...foreseen] } as Outcome;
  return { owner, outcome: foreseen.length === 0 ? outcome : blocked, plan, ...outlookOf(planned) };
}
