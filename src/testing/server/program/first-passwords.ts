// A password may be made anew while an owner is being created, but not once a workload names its Secret.
import { isSecret, type ApiObject } from "../../../model/object.js";
import type { StoredChange } from "../../cluster/types.js";
import { isNamedBy } from "../../laws/by-design.js";
import { keepsPods } from "../../laws/harm/objects.js";
import type { World } from "../../laws/world.js";
import { lostPassword } from "./lasting.js";
import type { Likeness } from "./likeness.js";
import { ONLY_HINDERS } from "./rollouts.js";

export class FirstPasswords {
  /** In each world, the Secrets as they were before a change that came while a workload named them. */
  readonly #inUse = new WeakMap<object, readonly ApiObject[]>();
  #changesWithoutFaults = false;

  constructor(readonly likeness: Likeness) {}

  saw({ before, after }: StoredChange, world: World<unknown> | undefined): void {
    if (world === undefined || before === undefined || after === undefined || !isSecret(before)) return;
    const workloads = world.cluster.list().filter(keepsPods);
    if (isNamedBy(workloads, before.metadata)) this.#inUse.set(world, [...(this.#inUse.get(world) ?? []), before]);
  }

  /** At an owner's first rest, names a password that only the faults have replaced. Without faults, it learns. */
  lost(world: World<unknown>, owner: ApiObject, faults: ReadonlySet<string>): string | undefined {
    const givesNoReason = [...faults].every((kind) => ONLY_HINDERS.test(kind) || kind === "second-owner");
    if (owner.metadata.generation !== 1 || !givesNoReason) return undefined;
    const isOwn = ({ metadata }: ApiObject): boolean =>
      !faults.has("second-owner") || metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid) === true;
    const lost = lostPassword(this.#inUse.get(world)?.filter(isOwn) ?? [], world, this.likeness);
    this.#changesWithoutFaults ||= lost !== undefined && faults.size === 0;
    return this.#changesWithoutFaults ? undefined : lost;
  }
}
