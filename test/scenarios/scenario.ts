import { it, type TestContext } from "vitest";
import { World, type Backend } from "../support/world.js";

export type Scenario = (name: string, body: (world: World, context: TestContext) => Promise<void>) => void;

/** Declares tests that run unchanged on the real control plane and on the in-memory cluster. */
export function scenariosOn(backend: () => Backend): Scenario {
  return (name, body) => it(name, async (context) => body(await World.start(backend()), context));
}

export const containerOf = (workload: any): any => workload.spec.template.spec.containers[0];
