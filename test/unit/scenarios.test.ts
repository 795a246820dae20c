import { allScenarios } from "../scenarios/all.js";
import { memoryBackend } from "../support/memory.js";

allScenarios(memoryBackend);
