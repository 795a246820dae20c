// Runs staged cases from the optional folder that `KUBEPLAN_CASES` names, one JSON file each.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import type { World } from "../support/world.js";
import type { Scenario } from "./scenario.js";

const FOLDER = process.env.KUBEPLAN_CASES;
export const hasCases = Boolean(FOLDER);

export function cases(scenario: Scenario): void {
  for (const file of FOLDER ? readdirSync(FOLDER).filter((name) => name.endsWith(".json")) : []) {
    scenario(file, async (world) => {
      const owners: Record<string, any> = { a: world.owner, b: await world.addOwner("b") };
      const { stages } = JSON.parse(readFileSync(join(FOLDER!, file), "utf8").replaceAll("$NS", world.ns));
      for (const stage of stages) {
        if (stage.other) await act(world, stage.other);
        else if (stage.check) await world.eventually(() => check(world, stage.check), 10_000);
        else if (stage.expect)
          expect((await world.reconcile({ owner: owners[stage.owner ?? "a"], objects: stage.reconcile })).state).toBe(
            stage.expect,
          );
        else await world.converge({ owner: owners[stage.owner ?? "a"], objects: stage.reconcile });
      }
    });
  }
}

async function act(world: World, { manager, verb, object }: any): Promise<void> {
  if (verb === "create") await world.create(object, manager);
  else if (verb === "delete") await world.delete(object);
  else await world.patch(object, object, manager);
}

async function check(world: World, { object, exists, path, equals, absent }: any): Promise<void> {
  const live = await world.get(object);
  expect(live !== undefined).toBe(exists ?? true);
  if (path)
    expect(path.reduce((value: any, key: any) => value?.[key], live) ?? undefined).toEqual(absent ? undefined : equals);
}
