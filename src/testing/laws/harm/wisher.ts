// Follows an owner's renders. One that throws or is empty teaches nothing, so the members of the last wish are still wanted.
import type { Desired } from "../../../model/desired.js";
import { withValues } from "../../../model/json/edit.js";
import { equal, type Json } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import type { Wish } from "./wish.js";

export type Render = (owner: ApiObject) => Desired<unknown>;

/** What kubeplan records on an owner is no part of the user's spec. */
const RECORD = /^(?:kubeplan|applyset\.kubernetes\.io)\//;

export class Wisher {
  /** Whether the last render said what is wanted. */
  isSound = true;
  #lastSound: Desired<unknown> | undefined;
  #hasRestedWithFinalize = false;
  #rendered: { readonly from: ApiObject; readonly desired: Desired<unknown> | undefined } | undefined;

  /** With `from`, it carries on where that one is. */
  constructor(from?: Wisher) {
    this.#lastSound = from && from.#lastSound;
    this.#hasRestedWithFinalize = from !== undefined && from.#hasRestedWithFinalize;
  }

  cameToRest(): void {
    if (this.isSound) this.#hasRestedWithFinalize = this.#lastSound?.finalize !== undefined;
  }

  /** What is wanted now. `wishOf` works that out for one render, and throws if `derive` does. */
  next(
    owner: ApiObject,
    render: Render,
    wishOf: (desired: Desired<unknown>) => Wish,
    last: Wish | undefined,
  ): Wish | undefined {
    if (this.#rendered?.from !== owner)
      this.#rendered = { from: owner, desired: unlessThrown(() => render(withoutRecords(owner))) };
    const { desired } = this.#rendered;
    const wishFor = (each: Desired<unknown> | undefined): Wish | undefined => each && unlessThrown(() => wishOf(each));
    const given = wishFor(desired);
    this.isSound = given !== undefined && !isEmptyByMistake(given);
    if (this.isSound) {
      this.#lastSound = desired;
      this.#hasRestedWithFinalize &&= desired?.finalize !== undefined;
      return given;
    }
    const members = wishFor(this.#lastSound) ?? last;
    const rest = wishFor(desired && { ...desired, derive: () => [] }) ?? members;
    if (rest === undefined) return undefined;
    const generated = [...(members ?? rest).generated, ...(given?.generated ?? [])];
    // Nor does an empty render show that `finalize` has left the spec, if a pass has had the chance to record it.
    const lacksFinalize = this.#hasRestedWithFinalize && !rest.desired?.finalize && members?.desired?.finalize;
    const finalizing = isEmptyByMistake(rest) && lacksFinalize ? members : rest;
    const said = rest.desired && { ...rest.desired, finalize: finalizing.desired?.finalize };
    return { ...(members ?? rest), generated, desired: said, finalize: finalizing.finalize };
  }
}

export function isSameWish(one: Wish, other: Wish | undefined): boolean {
  const content = ({ objects, held, kept, calls, generated, rollouts, finalize, desired }: Wish): Json =>
    [
      [...objects],
      [...held],
      [...kept],
      calls,
      generated,
      rollouts,
      [...finalize],
      desired?.paused,
      desired?.contributions,
    ] as Json;
  return other !== undefined && equal(content(one), content(other));
}

function withoutRecords(owner: ApiObject): ApiObject {
  const paths = (["labels", "annotations"] as const).flatMap((field) =>
    Object.keys(owner.metadata[field] ?? {})
      .filter((key) => RECORD.test(key))
      .map((key) => [["metadata", field, key], undefined] as const),
  );
  return withValues(owner, paths);
}

function isEmptyByMistake({ objects, held, calls, desired }: Wish): boolean {
  return objects.size + held.size + calls.length === 0 && desired?.policy?.allowEmpty !== true;
}

/** The reconciler meets the same error, and `converges` reports it if it lasts. */
export function unlessThrown<T>(compute: () => T): T | undefined {
  try {
    return compute();
  } catch {
    return undefined;
  }
}
