import { open } from "node:fs/promises";
import type { ApiObject } from "../model/object.js";
import { fileError } from "./errors.js";

const OWNER_ONLY = 0o600;

/** Writes a `List` as `kubectl get -o json` does. It holds the values of Secrets, so only its owner may read it. */
export async function saveSnapshot(file: string, items: readonly ApiObject[]): Promise<void> {
  const text = `${JSON.stringify({ apiVersion: "v1", kind: "List", items }, undefined, 2)}\n`;
  try {
    const handle = await open(file, "w", OWNER_ONLY);
    try {
      // The mode given to `open` applies only to a new file.
      if ((await handle.stat()).isFile()) await handle.chmod(OWNER_ONLY);
      await handle.writeFile(text);
    } finally {
      await handle.close();
    }
  } catch (error) {
    throw fileError(error, file);
  }
}
