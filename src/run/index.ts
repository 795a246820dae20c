export { preview, reconcile, run } from "./driver.js";
export { fromFetch } from "./from-fetch.js";
export { fromKubeConfig } from "./from-kubeconfig.js";
export { lagging } from "./lag.js";

export type { FetchOptions } from "./from-fetch.js";
export type { Outcome } from "../model/outcome.js";
export type { Reply, Request, Send } from "../model/send.js";
export type { ReconcileOptions, RunOptions, StepEvent } from "./options.js";
