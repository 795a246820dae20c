export { fromFetch, fromKubeConfig } from "./adapters.js";
export { preview, reconcile, run } from "./driver.js";
export { lagging } from "./lag.js";

export type { FetchOptions } from "./adapters.js";
export type { Outcome } from "../model/outcome.js";
export type { Reply, Request, Send } from "../model/send.js";
export type { ReconcileOptions, RunOptions, StepEvent } from "./options.js";
