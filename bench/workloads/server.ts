// Live objects, made by the library's own model of the API server, so that no digest or field set is written down here.
import { write, type Write } from "../../src/apiserver/index.js";
import type { ApiObject, Desired } from "../../src/index.js";
import type { JsonObject } from "../../src/model/json/json.js";
import { builtinKind } from "../../src/model/kinds/builtin.js";
import { kindsOfDefinition } from "../../src/model/kinds/custom.js";
import type { Kind } from "../../src/model/kinds/kind.js";
import { applyPlan, objectsOf, snapshot } from "../harness/library.js";
import { DEFINITIONS } from "./definitions.js";
import { Random } from "./random.js";
import { statusOf } from "./statuses.js";
import { NOW, orThrow, snapshotAndPlan } from "./workload.js";

const CUSTOM_KINDS = DEFINITIONS.flatMap(kindsOfDefinition);

export function kindOf({ apiVersion, kind }: ApiObject): Kind {
  const found = builtinKind(apiVersion, kind) ?? CUSTOM_KINDS.find((each) => each.kind === kind);
  if (found === undefined) throw new Error(`The bench does not define ${kind}`);
  return found;
}

export interface Installed {
  /** The owner with its inventory. */
  readonly owner: ApiObject;
  /** Everything else: what was there before, and the members. */
  readonly others: readonly ApiObject[];
}

export class Server {
  readonly #random: Random;
  #version = 1_000_000;

  constructor(seed: number) {
    this.#random = new Random(seed);
  }

  /** Creates an object as somebody other than the controller under test. */
  create(body: ApiObject, manager = "kubectl-create"): ApiObject {
    return this.#settled(this.#write(undefined, body, { verb: "create", body, manager }));
  }

  apply(body: ApiObject, manager: string): ApiObject {
    return this.#write(undefined, body, { verb: "apply", body, manager, force: true });
  }

  /** The cluster after a first plan has run, and the other controllers have reacted to it. */
  install(desired: Desired & { readonly owner: ApiObject }, existing: readonly ApiObject[]): Installed {
    const live: ApiObject[] = [desired.owner, ...existing];
    const applied = objectsOf(applyPlan(orThrow(snapshot(live)), snapshotAndPlan({ live, desired }), { now: NOW }));
    const untouched = new Set(existing);
    const isOwner = ({ metadata }: ApiObject): boolean => metadata.uid === desired.owner.metadata.uid;
    return {
      owner: applied.find(isOwner) as ApiObject,
      others: applied
        .filter((each) => !isOwner(each))
        .map((each) => (untouched.has(each) ? each : this.#settled(each))),
    };
  }

  #settled(object: ApiObject): ApiObject {
    const reaction = statusOf(object);
    if (reaction !== undefined)
      return this.#write(object, object, { verb: "merge-patch", subresource: "status", ...reaction });
    return object.kind === "Service" ? this.#withAddress(object) : object;
  }

  /** The server allocates it, so no manager owns it. */
  #withAddress(service: ApiObject): ApiObject {
    const clusterIP = `10.96.${this.#random.between(0, 255)}.${this.#random.between(1, 254)}`;
    const spec = { clusterIP, ...(service.spec as JsonObject) };
    return { ...service, spec: { ...spec, clusterIPs: [spec.clusterIP] } };
  }

  #write(live: ApiObject | undefined, about: ApiObject, request: Write): ApiObject {
    const result = write(live, request, kindOf(about), {
      now: NOW,
      uid: () => this.#random.uid(),
      resourceVersion: () => String(++this.#version),
      strict: false,
    });
    if (result.outcome === "refused") throw new Error(result.message);
    return result.object;
  }
}
