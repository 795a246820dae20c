// What other people do during a history. The acts themselves are those of the in-memory faults.
import type { ApiObject } from "kubeplan";
import type { Blueprint, Cluster } from "kubeplan/testing";
import { MANAGER } from "../../../src/testing/arbitraries/blueprints.js";
import { IN_THE_SERVER } from "../../../src/testing/arbitraries/stateful/outside.js";
import { drift, lookAlike, pick } from "../../../src/testing/faults/drift.js";
import { failProbe, isReadyPod } from "../../../src/testing/faults/failures.js";
import type { Interference } from "../../../src/testing/faults/fault.js";
import { meddle } from "../../../src/testing/faults/meddling.js";
import { nameOf } from "../../../src/testing/laws/harm/objects.js";
import { managersOf } from "../../../src/testing/laws/ownership.js";
import { revisionOf } from "./mirror.js";
import { WORLD } from "./host.js";
import type { Site } from "./site.js";

const HOUR_MS = 3_600_000;

/** It writes through the site's client, and returns what it did in words, if anything. */
export type Act = () => string | undefined;

/** What the reconciler created. Deleting a Namespace or a CRD would delete other people's objects too. */
function membersOf({ cluster, journal }: Site): ApiObject[] {
  const created = journal.events
    .filter(({ type }) => type === "ADDED")
    .filter(
      ({ object }) => journal.authorOf({ before: undefined, after: object, object }, revisionOf(object))?.by === "us",
    );
  const uids = new Set(created.map(({ object }) => object.metadata.uid));
  return cluster
    .list()
    .filter(
      ({ kind, metadata }) =>
        uids.has(metadata.uid) && !IN_THE_SERVER.test(metadata.name) && !/^Namespace$|Definition$/.test(kind),
    );
}

/** A CronJob makes up for a run that it has missed, so the real hour need not come. */
function makeReportsDue({ client }: Site): void {
  const lastScheduleTime = new Date(Date.now() - 2 * HOUR_MS).toISOString();
  for (const each of client.list({ apiVersion: "batch/v1", kind: "CronJob" }))
    client.patch(each, { status: { lastScheduleTime } }, { subresource: "status" });
}

/** Makes the fault's writes, and says what they are. `endings` gets what undoes them once the faults are over. */
export function act(site: Site, fault: Interference<Blueprint>, spec: Blueprint, endings: Act[]): string | undefined {
  const { client, cluster, journal, tenant } = site;
  const byOthers = (what: string | undefined): string | undefined => what && `somebody else ${what}`;
  switch (fault.kind) {
    case "meddling": {
      const members = membersOf(site);
      const isFair = (each: ApiObject): boolean => members.includes(each) || /^Pod$|VolumeClaim$/.test(each.kind);
      return byOthers(meddle(client, cluster.list().filter(isFair), fault));
    }
    case "drift": {
      const object = pick(membersOf(site), fault.object);
      return byOthers(object && drift(client, object, fault, (path) => managersOf(object, path).includes(MANAGER)));
    }
    case "look-alike": {
      const object = pick(membersOf(site), fault.object);
      if (object === undefined || object.kind === "Certificate") return undefined;
      return byOthers(`creates ${nameOf(lookAlike(client, object))}, with the same labels`);
    }
    case "pod-failure": {
      const pod = pick(cluster.list().filter(isReadyPod), fault.object);
      if (pod === undefined) return undefined;
      const comeBack = failProbe(client, pod);
      endings.unshift(() => (comeBack() ? `the ${nameOf(pod)} is back` : undefined));
      return `${nameOf(pod)} fails`;
    }
    case "time-passes": {
      const skippedMs = (tenant.skippedMs += fault.hours * HOUR_MS);
      journal.mark((_, replayed) => {
        tenant.skippedMs = skippedMs;
        // The oracles work out what is wanted at most once a second.
        replayed.advance(1000);
      });
      makeReportsDue(site);
      return `${fault.hours} hours pass`;
    }
    case "event": {
      const undo = WORLD.events![fault.name]!(
        { ...client, advance: () => makeReportsDue(site) } as unknown as Cluster,
        spec,
      );
      if (typeof undo === "function") endings.push(() => (undo(), `this ends: ${fault.name}`));
      return fault.name;
    }
    default:
      throw new Error(`The fault ${fault.kind} is neither played nor left out.`);
  }
}
