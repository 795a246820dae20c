export { startController } from "./driver.js";
export { controllerPermissions } from "./permissions.js";
export type { Clock, ControllerOptions, Health, Metric, RunningController } from "./types.js";
