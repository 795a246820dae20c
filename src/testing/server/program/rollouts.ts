// A nonce or a checksum in a pod template is not compared, and may rightly follow the spec. But where a change of the
// spec leaves it alone without faults, a failure must not replace the pods.
import { stringify } from "fast-check";
import { equal } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import { describe, refOf } from "../../../model/ref.js";
import { keepsPods, templateOf } from "../../laws/harm/objects.js";
import type { Likeness } from "./likeness.js";

export interface StateOfRest {
  readonly spec: unknown;
  readonly owner: ApiObject | undefined;
  readonly children: readonly ApiObject[];
}

/** These change nothing in the cluster, so they give no reason for a rollout. */
export const ONLY_HINDERS = /^(?:crash|server-error|lost-reply|forbidden|throttled|watch-drop|watch-skip)$/;

export class Rollouts {
  /** Whether one could not be judged, since its change was never played without faults. */
  hasUnjudged = false;
  /** For a change of the spec and a workload, whether the template has always stayed without faults. */
  readonly #stays = new Map<string, boolean>();

  constructor(readonly likeness: Likeness) {}

  /** Names a workload whose pods only the faults have replaced. Without faults, it learns. */
  needless(before: StateOfRest, after: StateOfRest, faults: ReadonlySet<string>): string | undefined {
    const changes = (after.owner?.metadata.generation ?? Infinity) - (before.owner?.metadata.generation ?? 0);
    // A spec in between may have asked for the rollout.
    if (changes > 1 || ![...faults].every((kind) => ONLY_HINDERS.test(kind))) return undefined;
    for (const old of before.children.filter(keepsPods)) {
      const now = after.children.find(({ metadata }) => metadata.uid === old.metadata.uid);
      const key = stringify([before.spec, after.spec, this.likeness.roleOf(old)]);
      const stays = equal(templateOf(old), templateOf(now));
      if (faults.size === 0) this.#stays.set(key, stays && this.#stays.get(key) !== false);
      if (faults.size === 0 || stays || now === undefined) continue;
      // The comparison with a fresh install judges any other field, but it may excuse an annotation.
      const paths = this.likeness.differences(old, now, new Map()).map(({ left }) => left.path);
      if (paths.some((path) => path[1] === "template" && path[3] !== "annotations")) continue;
      if (this.#stays.get(key)) return describe(refOf(old));
      this.hasUnjudged ||= !this.#stays.has(key);
    }
    return undefined;
  }
}
