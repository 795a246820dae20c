import { setTimeout as sleep } from "node:timers/promises";
import type { Backend } from "../../support/world.js";
import type { ControlPlane } from "./control-plane.js";

export function realBackend({ send }: ControlPlane): Backend {
  return { isReal: true, send, sleep };
}
