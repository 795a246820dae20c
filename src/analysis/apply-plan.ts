import { left } from "fp-ts/lib/Either.js";
import { write, type Write, type WriteContext } from "../apiserver/index.js";
import { encodePart } from "../model/calls.js";
import { decode, orThrow, type Checked } from "../model/decode/input-error.js";
import { shortHash } from "../model/format.js";
import { IdentityMap } from "../model/identity-map.js";
import { isObject, type JsonObject } from "../model/json/json.js";
import { isDefinition, observedKind } from "../model/kinds/custom.js";
import type { Kind } from "../model/kinds/kind.js";
import { hasLabels, type ApiObject, type Metadata } from "../model/object.js";
import { checkPlanOptions, type PlanOptions } from "../model/plan-options.js";
import { groupOf, identityOf, identityOfRef, type Identity, type Scope } from "../model/ref.js";
import { PlanCodec, type Plan, type Step, type WriteStep } from "../model/step.js";
import { timestamp } from "../model/time.js";
import { passesFence } from "../plan/owner/fence.js";
import { boundBody, unaccounted } from "../plan/preconditions.js";
import { Catalog } from "../snapshot/catalog.js";
import { checkSnapshot, withEdits, wrap, type Knowledge, type Snapshot } from "../snapshot/snapshot.js";
import { laterVersion } from "../snapshot/store.js";

/**
 * The cluster as the plan would leave it, if no other controller acted. A step whose precondition fails changes nothing,
 * and stops the steps after it, as on the server. Waits for readiness pass, and calls succeed without a result. A bad argument throws a `TypeError`.
 */
export function applyPlan(snapshot: Snapshot, plan: Plan, options: Pick<PlanOptions, "now"> = {}): Snapshot {
  const knowledge = orThrow("applyPlan", checkSnapshot(snapshot, "snapshot"));
  try {
    if (plan.steps.length === 0) return snapshot;
    const simulation = new Simulation(knowledge, plan, timestamp(new Date(options.now ?? 0).getTime()));
    const done = new Set<string>();
    for (const step of plan.steps)
      if (step.after.every((id) => done.has(id)) && simulation.perform(step)) done.add(step.id);
    return simulation.result() ?? snapshot;
  } catch (error) {
    // These are checked only after a failure, because a plan may lack what is not needed here, such as its notes.
    orThrow("applyPlan", checkPlanOptions(options));
    orThrow("applyPlan", checkPlan(plan));
    throw error;
  }
}

function checkPlan(plan: unknown): Checked<Plan> {
  if (!isObject(plan) || plan._tag === undefined) return decode(PlanCodec, plan, "plan");
  const remedy = "Pass the `right` of what `plan()` returns.";
  return left([{ code: "invalid", at: ["plan"], cause: "it is an Either, not a plan", remedy }]);
}

class Simulation {
  readonly #knowledge: Knowledge;
  readonly #manager: string;
  readonly #catalog: Catalog;
  readonly #context: WriteContext;
  readonly #edits = new IdentityMap<readonly [Identity, ApiObject | undefined]>();
  readonly #replies = new Map<string, Metadata>();
  #version: bigint;

  constructor(knowledge: Knowledge, { manager, steps }: Plan, now: string) {
    this.#knowledge = knowledge;
    this.#manager = manager;
    const bodies = steps.flatMap((step) =>
      step.action === "create" || step.action === "update" ? [step.body as ApiObject] : [],
    );
    this.#catalog = new Catalog(knowledge, bodies.filter(isDefinition));
    const assumed = steps.flatMap((step) =>
      step.action === "confirm" && step.assumed ? [step.assumed as ApiObject] : [],
    );
    const [latest, simulated = 1n] = [
      BigInt(assumed.reduce(laterVersion, knowledge.store.latestVersion)),
      knowledge.simulatedVersion,
    ];
    this.#version = latest > simulated ? latest : simulated;
    const resourceVersion = (): string => String(++this.#version);
    const uid = (): string => shortHash(`uid ${++this.#version}`).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
    this.#context = { now, uid, resourceVersion, strict: false };
  }

  result(): Snapshot | undefined {
    const edits = this.#edits.values();
    return edits.length === 0
      ? undefined
      : wrap({ ...withEdits(this.#knowledge, edits), simulatedVersion: this.#version });
  }

  perform(step: Step): boolean {
    const identity = identityOfRef(step.target);
    switch (step.action) {
      case "confirm":
        if (step.assumed !== undefined && this.#get(identity) === undefined)
          this.#edits.set(identity, [identity, step.assumed as ApiObject]);
        return passesFence(this.#get(identity), step.fence);
      case "wait":
        return (
          step.until !== "gone" || this.#get(identity) === undefined || this.#get(identity)?.metadata.uid !== step.uid
        );
      case "call":
        return true;
      case "verify":
        return unaccounted(step, this.#list(step.scope)).length === 0;
      default:
        return this.#write(step, identity);
    }
  }

  #write(step: WriteStep, identity: Identity): boolean {
    const live = this.#get(identity);
    if (step.action === "delete" && live === undefined) return true;
    const body = boundBody(step, (id) => this.#replies.get(id) ?? { result: encodePart({}) });
    const result = write(live, this.#request(step, body), this.#kindOf(step, live), this.#context);
    if (result.outcome === "refused") return false;
    this.#replies.set(step.id, result.object.metadata);
    const next =
      result.outcome === "removed" || (step.action === "delete" && hasOnlyControlPlaneFinalizers(result.object))
        ? undefined
        : result.object;
    if (next !== live) this.#edits.set(identity, [identity, next]);
    return true;
  }

  #request(step: WriteStep, body: JsonObject): Write {
    const manager = this.#manager;
    if (step.action === "delete") return { verb: "delete", options: body };
    if (step.action === "patch") return { verb: "merge-patch", body, manager, subresource: step.subresource };
    return { verb: "apply", body, manager, force: true, subresource: step.action === "status" ? "status" : undefined };
  }

  #kindOf({ target: { apiVersion, kind, ...metadata } }: WriteStep, live: ApiObject | undefined): Kind {
    return this.#catalog.defined(apiVersion, kind) ?? observedKind(live ?? { apiVersion, kind, metadata });
  }

  #get(identity: Identity): ApiObject | undefined {
    const edit = this.#edits.get(identity);
    return edit === undefined ? this.#knowledge.store.get(identity) : edit[1];
  }

  #list({ apiVersion, kind, namespace, name, matchLabels = {} }: Scope): ApiObject[] {
    const groupKind = { group: groupOf(apiVersion), kind };
    if (name !== undefined)
      return [this.#get({ ...groupKind, namespace: namespace ?? "", name })].filter((each) => each !== undefined);
    const untouched = this.#knowledge.store
      .ofKind(groupKind, namespace)
      .filter((object) => !this.#edits.has(identityOf(object)));
    const edited = this.#edits.ofKind(groupKind, namespace).flatMap(([, object]) => object ?? []);
    return [...untouched, ...edited].filter(({ metadata }) => hasLabels(metadata.labels, matchLabels));
  }
}

/** The control plane removes its own finalizers without anybody's help. */
const CONTROL_PLANE_FINALIZER =
  /^(orphan|foregroundDeletion|customresourcecleanup\.apiextensions\.k8s\.io|kubernetes\.io\/pvc?-protection)$/;

function hasOnlyControlPlaneFinalizers({ metadata }: ApiObject): boolean {
  return (metadata.finalizers ?? []).every((finalizer) => CONTROL_PLANE_FINALIZER.test(finalizer));
}
