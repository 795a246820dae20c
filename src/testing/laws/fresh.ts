import { stringify } from "fast-check";
import { desiredIn, isNamedBy } from "./by-design.js";
import { discrepancy, isWanted, objectsIn, varyingFields, type Objects } from "./end-state.js";
import { checkGuesses } from "./guesses.js";
import { keyOfObject } from "./harm/objects.js";
import { checkInvariants, checkManagers } from "./invariants.js";
import { setOwner } from "./others.js";
import { checkConverged, codesOf, comeToRest, isConverged, type OwnerUnderTest, type Rest } from "./rest.js";
import type { Check } from "./types.js";
import { specInWords } from "./violation.js";
import type { WholeController } from "./whole/controller.js";
import { World } from "./world.js";
// What a spec leads to when nothing goes wrong: the baseline for every history that ends with it.

export interface Install<Spec> {
  readonly world: World<Spec>;
  readonly rest: Rest;
  /** What the reconciler wrote, and what controllers made for that. */
  readonly objects: Objects;
  /** The keys of what it wrote or deleted, and of what its spec would sweep if nothing held that back. */
  readonly touched: readonly string[];
}

/** Shrinking and exploring come back to the same few specs. */
const MAX_REMEMBERED = 64;

export class FreshInstalls<Spec> {
  /** The cluster before any owner. */
  readonly bare: World<Spec>;
  /** Absent if the check calls a reconciler for each pass. */
  readonly controller: WholeController | undefined;
  /** How an install that converged ended, or the last install if none has converged. */
  best: Rest | undefined;
  /** Whether any install has changed anything. */
  hasWritten = false;
  readonly #known = new Map<unknown, Install<Spec>>();

  constructor(check: Check<Spec>, controller?: WholeController) {
    this.bare = new World(check);
    this.controller = controller;
  }

  async comeToRest(world: World<Spec>, owners: readonly OwnerUnderTest<Spec>[]): Promise<Rest> {
    const rest = await (this.controller ? this.controller.comeToRest(world, owners) : comeToRest(world, owners));
    world.witness?.cameToRest(isConverged(rest) ? "converged" : rest.unchanged ? "held" : "restless");
    world.throwIfHarmed();
    return rest;
  }

  /** A new world in which the owner has just been created. */
  begin(spec: Spec, installed?: Objects): World<Spec> {
    const world = new World(this.bare.check, this.bare);
    world.log(`the owner is created with ${specInWords(world.check, spec)}`);
    world.asOthers(() => {
      setOwner(world.cluster, world.check.owner(spec));
      world.check.setup?.(world.cluster, spec);
    });
    world.follow(world.check.owner(spec), installed);
    world.settle();
    return world;
  }

  async of(spec: Spec): Promise<Install<Spec>> {
    // An install by a whole controller takes long enough to be worth sharing among equal specs.
    const key = this.controller ? stringify(spec) : spec;
    const install = this.#known.get(key) ?? (await this.#checked(spec));
    this.#known.delete(key);
    this.#known.set(key, install);
    for (const oldest of this.#known.keys()) if (this.#known.size > MAX_REMEMBERED) this.#known.delete(oldest);
    return install;
  }

  /** How a world differs from its baseline. `spec` is the owner's last. */
  async difference(
    world: World<Spec>,
    baseline: World<Spec>,
    name: string,
    spec: Spec,
    isDeleted: boolean,
  ): Promise<string | undefined> {
    if (isDeleted) return discrepancy(world, baseline, name, (await this.of(spec)).objects);
    if (this.controller && discrepancy(world, baseline, name)) {
      // Whatever differs between two installs, such as a generated password, is not compared from now on.
      const [first, second] = [await this.of(spec), await this.install(spec)];
      for (const field of varyingFields(first.world, second.world)) world.check.varying.add(field);
    }
    return discrepancy(world, baseline, name);
  }

  async #checked(spec: Spec): Promise<Install<Spec>> {
    const { world, rest } = await this.install(spec);
    await this.controller?.checkRestart(world, [{ manifest: world.check.owner(spec), spec }]);
    this.hasWritten ||= world.changes.ours > 0;
    if (this.best === undefined || !isConverged(this.best)) this.best = rest;
    checkInvariants(world, "invariants", spec, { converged: isConverged(rest) });
    checkConverged(world, rest, codesOf(rest));
    checkManagers(world, isConverged(rest));
    if (world.checksLaw("pure")) {
      const again = await this.install(spec);
      const difference = discrepancy(again.world, world, "the first");
      if (difference !== undefined) again.world.breaks("pure", `The same install, done twice, differs: ${difference}`);
    }
    await checkGuesses(world, this.bare.cluster.list(), async (prepare) => (await this.install(spec, prepare)).world);
    const objects = new Map([...objectsIn(world)].filter(([key]) => isWanted(world, key)));
    const swept = desiredIn(world, spec)?.sweep?.flatMap((selection) => world.cluster.list(selection)) ?? [];
    const byProducts = swept.length === 0 ? [] : world.cluster.list().filter((each) => isNamedBy(swept, each.metadata));
    return { world, rest, objects, touched: [...world.written, ...[...swept, ...byProducts].map(keyOfObject)] };
  }

  /** Unlike `of`, it neither judges nor remembers. */
  async install(spec: Spec, prepare?: (world: World<Spec>) => void): Promise<Pick<Install<Spec>, "world" | "rest">> {
    const world = this.begin(spec);
    if (prepare) world.asOthers(() => prepare(world));
    return { world, rest: await this.comeToRest(world, [{ manifest: world.check.owner(spec), spec }]) };
  }
}
