// Runs staged cases from the optional folder that `KUBEPLAN_CASES` names and its subfolders, one JSON file each.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { summary, type World } from "../support/world.js";
import type { Scenario } from "./scenario.js";

const FOLDER = process.env.KUBEPLAN_CASES;
export const hasCases = Boolean(FOLDER);

export function cases(scenario: Scenario): void {
  const files = FOLDER ? readdirSync(FOLDER, { recursive: true, encoding: "utf8" }) : [];
  for (const file of files.filter((name) => name.endsWith(".json"))) {
    scenario(file, async (world, { skip }) => {
      // A subfolder's cases rely on controllers that only the real control plane has.
      if (file.includes("/") && !world.backend.isReal) skip();
      const owners: Record<string, any> = { a: world.owner, b: await world.addOwner("b") };
      const { stages } = JSON.parse(readFileSync(join(FOLDER!, file), "utf8").replaceAll("$NS", world.ns));
      let spec: object = {};
      for (const stage of stages) {
        if (stage.other) await act(world, stage.other);
        else if (stage.check) await world.eventually(() => check(world, stage.check), 20_000);
        else if (stage.deleteOwner) await deleteOwner(world, spec, owners[stage.deleteOwner] ?? owners.a);
        else {
          spec = { ...stage.desired, owner: owners[stage.owner ?? "a"], objects: stage.reconcile };
          await reconcile(world, spec, stage.expect);
        }
      }
    });
  }
}

const BRIEFLY = { waitMs: 3000 };

async function reconcile(world: World, spec: object, state: string | undefined): Promise<void> {
  const outcome = await world.reconcile(spec, BRIEFLY);
  expect(state ? [state] : ["converged", "waiting"], JSON.stringify(summary(outcome))).toContain(outcome.state);
  if (state === "blocked") return;
  await world.reconcile(spec, BRIEFLY);
  expect(world.writes.map(({ method, path }) => `${method} ${path}`)).toEqual([]);
}

async function deleteOwner(world: World, spec: object, owner: any): Promise<void> {
  if (await world.get(owner)) await world.delete(owner);
  for (let pass = 0; pass < 2 && (await world.get(owner)); pass++) await world.reconcile({ ...spec, owner }, BRIEFLY);
}

async function act(world: World, { manager, verb, object, subresource }: any): Promise<void> {
  if (verb === "create") await world.create(object, manager);
  else if (verb === "delete") await world.delete(object);
  else if (verb === "force-apply") await world.apply(object, manager, subresource);
  else await world.patch(object, object, manager, subresource);
}

async function check(world: World, { object, exists, path, equals, absent }: any): Promise<void> {
  const live = await world.get(object);
  expect(live !== undefined).toBe(exists ?? true);
  if (path)
    expect(path.reduce((value: any, key: any) => value?.[key], live) ?? undefined).toEqual(absent ? undefined : equals);
}
