import type { Desired } from "kubeplan";

export const status: Desired["status"] = ({ blocked, unready }) => ({
  phase: blocked.length > 0 ? "Blocked" : unready.length > 0 ? "Starting" : "Running",
});
