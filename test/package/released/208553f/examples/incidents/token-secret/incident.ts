import fc from "fast-check";
import type { Incident } from "../incident.js";
import { API } from "../resources.js";
import { byHand } from "./by-hand.js";
import { definitions, desired, type Install } from "./controller.js";

export const incident: Incident<Install["spec"]> = {
  desired,
  byHand,
  story: [{ accounts: ["metrics"] }, { accounts: ["audit"] }],
  check: {
    objects: definitions,
    specs: fc.record({ accounts: fc.subarray(["audit", "metrics"]) }),
    owner: (spec) => ({ apiVersion: API, kind: "Install", metadata: { name: "operator", namespace: "default" }, spec }),
    invariants: {
      "every account has its token": (cluster, { accounts }) =>
        accounts.every((name) =>
          cluster.get({ apiVersion: "v1", kind: "Secret", namespace: "default", name: `${name}-token` }),
        ),
    },
  },
};
