import { fileURLToPath } from "node:url";

/** A path in the repository. This module runs from bench/out/bench/harness. */
export function inRepository(path: string): string {
  return fileURLToPath(new URL(`../../../../${path}`, import.meta.url));
}
