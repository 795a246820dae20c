// Plays one schedule on the real control plane, in the order in which `runTrial` plays it in memory.
import type { ApiObject } from "kubeplan";
import type { Outcome } from "kubeplan/run";
import type { Blueprint, Checkpoint, Fault, OwnerKind, Schedule } from "kubeplan/testing";
import { isTerminating } from "../../../src/model/object.js";
import { inWords } from "../../../src/testing/arbitraries/blueprints.js";
import { addFormerManagers } from "../../../src/testing/arbitraries/fixtures.js";
import { settingsOf } from "../../../src/testing/arbitraries/stateful/settings.js";
import { addPredecessors } from "../../../src/testing/arbitraries/stateful/surroundings.js";
import { passFault, type Interference, type OwnerChange } from "../../../src/testing/faults/fault.js";
import { deletionInWords } from "../../../src/testing/laws/others.js";
import { FIXTURES } from "./host.js";
import { act, type Act } from "./others.js";
import { runPass, type Pass, type Reconciler } from "./pass.js";
import type { Site } from "./site.js";
import { Timeline } from "./timeline.js";

/** `reconcile` has no watches. */
const LEFT_OUT = new Set(["watch-drop", "watch-skip"]);
const [MAX_ROUNDS, MAX_FREQUENT_PASSES] = [12, 40];
const AS_USER = { manager: "user" };

export class History {
  passes = 0;
  readonly #timeline: Timeline;
  readonly #endings: Act[] = [];
  #spec!: Blueprint;
  #second: ApiObject | undefined;
  #upcoming: OwnerChange<Blueprint> | undefined;
  #beforeChange: { readonly owner: ApiObject; readonly state: Checkpoint } | undefined;
  #passesFrequently = false;

  constructor(
    private readonly site: Site,
    private readonly kind: OwnerKind,
    private readonly reconciler: Reconciler,
  ) {
    this.#timeline = new Timeline(site);
  }

  async play(schedule: Schedule<Blueprint>): Promise<void> {
    await this.#begin((schedule[0]!.change as { spec: Blueprint }).spec);
    for (const [index, { passes, recovers }] of schedule.entries()) {
      await this.#change();
      this.#upcoming = schedule[index + 1]?.change;
      for (const faults of passes) await this.#faultyPass(faults.filter(({ kind }) => !LEFT_OUT.has(kind)));
      if (recovers || index === schedule.length - 1) await this.#recover();
    }
  }

  get #manifest(): ApiObject {
    return this.site.tenant.owner(this.#spec, this.kind);
  }

  get #owner(): ApiObject | undefined {
    return this.site.cluster.get(this.#manifest);
  }

  /** For writes without which the history would be another. */
  async #mustWrite(write: () => unknown): Promise<void> {
    write();
    const refusal = await this.site.flush("others");
    if (refusal !== undefined) throw new Error(refusal);
  }

  async #begin(spec: Blueprint): Promise<void> {
    const { client, journal, tenant } = this.site;
    this.#spec = spec;
    await this.#mustWrite(() => {
      for (const name of tenant.namespaces) client.create({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
      for (const each of FIXTURES) client.apply(each);
      client.apply(this.#manifest, AS_USER);
      addFormerManagers(client, spec.succeeds && this.#manifest);
      addPredecessors(client, settingsOf(spec.parts), this.#manifest);
    });
    journal.mark(`the owner is created with ${inWords(spec)}`);
    this.#follow();
    await this.#timeline.settle();
  }

  #follow(): void {
    const manifest = this.#manifest;
    this.site.journal.mark((witness, cluster) => witness.specChanged(cluster.get(manifest)!));
  }

  async #change(): Promise<void> {
    const { client, cluster, journal } = this.site;
    const change = this.#upcoming;
    if (change === undefined) return;
    this.#upcoming = undefined;
    await this.site.catchUp();
    const [owner, state] = [this.#owner, cluster.checkpoint()];
    // An owner that cannot go leaves no room for its namesake.
    if (owner && isTerminating(owner)) return;
    if ("spec" in change) {
      const words = inWords(change.spec, owner && this.#spec);
      journal.mark(owner ? `the spec changes: ${words}` : `the owner is created again with ${words}`);
      this.#spec = change.spec;
      await this.#mustWrite(() => client.apply(this.#manifest, AS_USER));
      this.#follow();
    } else {
      // The history's fixtures and its kubelet need the namespace.
      const deletion = change.deletion === "Namespace" ? "Background" : change.deletion;
      journal.mark(deletionInWords(deletion));
      journal.mark((witness) => witness.ownerDeleted(deletion));
      await this.#mustWrite(() => client.delete(this.#manifest, { propagationPolicy: deletion }));
    }
    await this.#timeline.settle();
    const version = (each?: ApiObject): unknown => each?.metadata.generation ?? each?.metadata.resourceVersion;
    this.#beforeChange = owner && version(owner) !== version(this.#owner) ? { owner, state } : undefined;
  }

  #pass(pass: Pass): Promise<Outcome["state"]> {
    this.passes++;
    return runPass(this.site, this.reconciler, pass);
  }

  async #faultyPass(faults: readonly Fault<Blueprint>[]): Promise<void> {
    this.#passesFrequently ||= passFault(faults, "frequent-passes") !== undefined;
    if (!passFault(faults, "slow-controllers")) await this.#timeline.settle();
    const stale = passFault(faults, "stale-owner") && this.#beforeChange;
    const owner = stale?.owner ?? this.#owner;
    const interfere = (fault: Interference<Blueprint>): Promise<void> => this.#interfere(fault);
    if (owner) await this.#pass({ owner, by: "us", faults, interfere, outdated: stale?.state });
  }

  async #interfere(fault: Interference<Blueprint>): Promise<void> {
    if (fault.kind === "spec-change") return this.#change();
    if (fault.kind === "second-owner") return this.#secondOwner(fault.spec, fault.leaves);
    if (fault.kind === "delay") {
      this.site.journal.mark(`meanwhile, ${fault.seconds} seconds pass`);
      return this.#timeline.pass(fault.seconds * 1000);
    }
    await this.#asOthers(() => act(this.site, fault, this.#spec, this.#endings));
    if (fault.kind === "time-passes") await this.#timeline.runOut();
  }

  /** A refused write is ignored, as it is in memory. */
  async #asOthers(play: Act): Promise<void> {
    const { site } = this;
    await this.#timeline.settle();
    const [words, since] = [play(), site.journal.revision];
    const refusal = await site.flush("others");
    if (words && refusal === undefined) site.journal.mark(`meanwhile, ${words}`, since);
    await this.#timeline.settle();
  }

  async #secondOwner(spec: Blueprint, leaves: boolean): Promise<void> {
    const { client, cluster, tenant } = this.site;
    const manifest = (this.#second = tenant.owner(spec, this.kind, "two"));
    await this.#asOthers(() => {
      const live = cluster.get(manifest);
      if (live && isTerminating(live)) return undefined;
      if (live && leaves) client.delete(manifest);
      else client.apply(manifest, AS_USER);
      return live && leaves ? "the second owner is deleted" : `a second owner wants ${inWords(spec)}`;
    });
    const owner = cluster.get(manifest);
    if (owner) await this.#pass({ owner, by: "others" });
  }

  async #recover(): Promise<void> {
    // An event may have come too late for the last faulty pass to meet it.
    if (this.#endings.length > 0) await this.#faultyPass([]);
    for (const ending of this.#endings.splice(0)) await this.#asOthers(ending);
    for (let count = 0; this.#passesFrequently && count < MAX_FREQUENT_PASSES; count++) {
      await this.#faultyPass([]);
      await this.#timeline.settle();
      if (!this.#timeline.isBusy) break;
      await this.#timeline.step();
    }
    this.#passesFrequently = false;
    const state = await this.#comeToRest();
    this.site.journal.mark((witness) => witness.cameToRest(state));
  }

  async #comeToRest(): Promise<"converged" | "held" | "restless"> {
    const { cluster, journal } = this.site;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      await this.#timeline.settle();
      const [start, states] = [journal.events.length, [] as string[]];
      for (const [by, manifest] of [["us", this.#manifest] as const, ["others", this.#second] as const]) {
        const owner = manifest && cluster.get(manifest);
        if (owner) states.push(await this.#pass({ owner, by }));
      }
      await this.#timeline.runOut();
      if (journal.events.length === start) return states.every((each) => each === "converged") ? "converged" : "held";
    }
    return "restless";
  }
}
