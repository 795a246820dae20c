// The two example operators as whole controllers.
import * as fc from "fast-check";
import type { Send } from "kubeplan/run";
import { startController } from "kubeplan/controller";
import { fromCrd, type ControllerLawOptions } from "kubeplan/testing";
import { Database } from "../../examples/database/crd.js";
import { render as renderDatabase } from "../../examples/database/render.js";
import { render as renderSite, Site } from "../../examples/operator/site.js";
import { DATABASE_CALLS, DATABASE_FAULTS, databaseWorld } from "./database.js";

const starting =
  (options: any, wrap = (send: Send) => send): ControllerLawOptions<unknown>["start"] =>
  ({ send, clock, entropy }) =>
    startController({ ...options, send: wrap(send), clock, options: { entropy }, log: () => {} });

export function siteWorld(wrap?: (send: Send) => Send): ControllerLawOptions<any, any> {
  return {
    ...fromCrd(Site.crd, { port: fc.constantFrom(80, 81) }),
    cluster: { pods: {} },
    secondOwner: (spec) => ({ apiVersion: Site.apiVersion, kind: Site.kind, metadata: { name: "second" }, spec }),
    preset: "thorough",
    start: starting({ kind: Site, render: renderSite }, wrap),
  };
}

export function wholeDatabaseWorld(): ControllerLawOptions<any, any> {
  const { reconcile: _, tolerate = [], ...world } = databaseWorld("caching");
  const further = ["time-passes", "job-failure", "watch-drop", "watch-skip", "watch-rewind"] as const;
  return {
    ...world,
    tolerate: [...tolerate, "Failed"],
    preset: "thorough",
    faults: [...DATABASE_FAULTS.filter((name) => !/lagging|stale|reorder/.test(name)), ...further],
    start: starting({ kind: Database, render: renderDatabase, calls: DATABASE_CALLS }),
  };
}
