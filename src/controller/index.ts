export { startController } from "./driver.js";
export { controllerPermissions } from "./permissions.js";
export { previewController } from "./preview.js";
export type {
  Clock,
  ControllerOptions,
  Health,
  ManyKindsOptions,
  Metric,
  OwnerKind,
  RunningController,
} from "./types.js";
