// Each of these histories broke a law, and is played with the parts that it was found with.
import { expect, test } from "vitest";
import { checkBatch, type Case } from "../../property/batches.js";

async function holds({ setup, schedule }: Case): Promise<void> {
  expect((await checkBatch(setup, [schedule])).schedules).toBe(1);
}

test("an empty render does not make the owner forget that claims have yet to grow", () =>
  holds({
    setup: {
      world: "pods",
      mode: "reading",
      kind: "Tenant",
      parts: ["database", "volumes", "rollout", "expiry", "migration", "upkeep", "report", "replicas", "legacy"],
    },
    schedule: [
      { change: { spec: { parts: { database: 2, volumes: 2 } } }, passes: [], recovers: true },
      {
        change: { spec: { parts: { database: 2, volumes: 3 } } },
        passes: [[{ kind: "event", name: "the render is empty", on: "write", at: 0 }]],
        recovers: true,
      },
    ],
  }));

test("a claim that the old StatefulSet makes just before its replacement is grown too", () =>
  holds({
    setup: { world: "pods", mode: "caching", kind: "App", parts: ["database", "volumes"] },
    schedule: [
      { change: { spec: { parts: { database: 2, volumes: 3 } } }, passes: [], recovers: true },
      {
        change: { spec: { parts: { database: 2, volumes: 0 } } },
        passes: [[{ kind: "meddling", on: "read", at: 0, act: "delete", object: 1 }]],
        recovers: true,
      },
      {
        change: { spec: { parts: { database: 0, volumes: 3 } } },
        passes: [[{ kind: "meddling", on: "read", at: 0, act: "scale", object: 2 }]],
        recovers: true,
      },
    ],
  }));
