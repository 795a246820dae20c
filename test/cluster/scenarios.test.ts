import { afterAll } from "vitest";
import { allScenarios } from "../scenarios/all.js";
import { realBackend } from "./support/backend.js";
import { startControlPlane } from "./support/control-plane.js";

const plane = await startControlPlane();
afterAll(plane.stop);

allScenarios(() => realBackend(plane));
