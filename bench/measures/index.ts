import type { Measure } from "../harness/measure.js";
import { againstBTree } from "../peers/btree.js";
import { againstKubectl } from "../peers/kubectl.js";
import { againstStructuredMergeDiff } from "../peers/smd/compare.js";
import { certificates, chain, longLists, pullSecrets } from "../workloads/incidents.js";
import { controllerEvent } from "./controller-event.js";
import { growth } from "./growth.js";
import { heap } from "./heap.js";
import { inMemory } from "./in-memory.js";
import { incident } from "./incident.js";
import { planning } from "./planning.js";
import { quietPass, replanning } from "./replanning.js";
import { scale } from "./scale.js";
import { smallOwner } from "./small-owner.js";
import { watchEvent } from "./watch-event.js";

/** By the name that `--only` takes, in the order of the table. */
export const MEASURES: ReadonlyMap<string, Measure> = new Map([
  ["replan", replanning],
  ["controller-event", controllerEvent],
  ["quiet-pass", quietPass],
  ["unchanged", planning("unchanged", "unchanged", 0.4)],
  ["changed", planning("changed", "1% changed", 0.45)],
  ["create", planning("create", "all to create", 1)],
  ["prune", planning("prune", "all to prune", 1)],
  ["scale", scale],
  ["small-owner", smallOwner],
  ["event", watchEvent],
  ["heap", heap],
  ["smd", againstStructuredMergeDiff],
  ["kubectl", againstKubectl],
  ["in-memory", inMemory],
  ["certificates", incident(certificates, 5000, "# nodes with certificates", "node")],
  ["pull-secrets", incident(pullSecrets, 2000, "Pull secrets in # namespaces", "namespace")],
  ["chain", incident(chain, 100_000, "A chain # deep", "object")],
  ["lists", incident(longLists, 10_000, "Lists of # keyed items", "item")],
  ["growth", growth],
  ["btree", againstBTree],
]);

/** The measures that need other programs, which a quick run leaves out. */
export const PEERS: readonly string[] = ["smd", "kubectl"];
