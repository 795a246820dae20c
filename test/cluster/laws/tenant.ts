// Gives each history namespaces and names of its own, so that many share one control plane.
import type { ApiObject } from "kubeplan";
import { desiredBy, type Blueprint, type OwnerKind } from "kubeplan/testing";
import { ownerFor } from "../../../src/testing/arbitraries/blueprints.js";
import { ELSEWHERE, HOME } from "../../../src/testing/arbitraries/fixtures.js";
import { EMPTY } from "../../../src/testing/cluster/server.js";

/** Members are named after their owner, so one that has no namespace has the tenant's id in its name. */
export function tenantIdOf({ metadata }: ApiObject): string | undefined {
  return /\bh\d+(?=-)/.exec(metadata.namespace ?? metadata.name)?.[0];
}

const NAMESPACE = new RegExp(`("namespace":"|/namespaces/)(${HOME}|${ELSEWHERE})\\b`, "g");

export class Tenant {
  /** How much time the history has skipped. A real server's clock cannot jump, so only `derive` notices. */
  skippedMs = 0;
  readonly id: string;
  readonly home: string;
  readonly namespaces: readonly string[];

  readonly #startMs = Date.now();

  constructor(serial: number) {
    this.id = `h${serial}`;
    this.home = `${this.id}-${HOME}`;
    this.namespaces = [this.home, `${this.id}-${ELSEWHERE}`];
  }

  /** A copy that names the tenant's namespaces in place of the blueprints'. */
  moved<T>(value: T): T {
    return JSON.parse(JSON.stringify(value).replaceAll(NAMESPACE, `$1${this.id}-$2`));
  }

  /** The tenant's name for the blueprints' first owner, or for one of its members. */
  renamed(name: string): string {
    return name.replace(/^one\b/, `${this.id}-one`);
  }

  owner(spec: Blueprint, kind: OwnerKind, name = "one"): ApiObject {
    return this.moved(ownerFor(spec, kind, `${this.id}-${name}`));
  }

  readonly render = (owner: ApiObject): ReturnType<typeof desiredBy> => {
    const desired = desiredBy(owner);
    const { objects, contributions, derive } = desired;
    return {
      ...desired,
      ...this.moved({ objects, contributions }),
      ...(derive && { derive: (live) => derive({ ...live, passed: (time) => live.passed(this.#realTime(time)) }) }),
      namespace: this.home,
    };
  };

  /** Blueprints count from the start of the in-memory clock. */
  #realTime(time: Date | number | string): number {
    return new Date(time).getTime() - EMPTY.clockMs + this.#startMs - this.skippedMs;
  }
}
