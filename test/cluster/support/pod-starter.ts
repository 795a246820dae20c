// Stands in for a kubelet on a control plane without nodes: it reports each new pod as ready.
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { ControlPlane } from "./control-plane.js";

/** Calls `onEvent` for each event of a watch, beginning with the objects that exist. Returns what ends it. */
export async function watch(
  plane: ControlPlane,
  path: string,
  onEvent: (type: string, object: any) => void,
): Promise<() => void> {
  const { status, body } = await plane.stream({
    method: "GET",
    path: `${path}?watch=true&resourceVersion=0&timeoutSeconds=3600`,
    headers: {},
  });
  const input = body as Readable;
  // The server's cache of a new kind takes a moment to start.
  if (status === 429) return sleep(200).then(() => (input.destroy(), watch(plane, path, onEvent)));
  if (status !== 200) throw new Error(`The watch of ${path} got ${status}.`);
  createInterface({ input })
    .on("error", () => {})
    .on("line", (line) => {
      const { type, object } = JSON.parse(line);
      if (type === "ERROR") throw new Error(`The watch of ${path} failed: ${object.message}`);
      onEvent(type, object);
    });
  return () => void input.destroy();
}

const START_MS = 500;

/** A pod whose image has the tag `broken` never becomes ready. */
export function startPods(plane: ControlPlane): Promise<() => void> {
  return watch(plane, "/api/v1/pods", (type, { metadata, spec }) => {
    if (type !== "ADDED" || spec.containers.some(({ image }: any) => image.endsWith(":broken"))) return;
    const conditions = [{ type: "Ready", status: "True", lastTransitionTime: metadata.creationTimestamp }];
    const request = {
      method: "PATCH",
      path: `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}/status`,
      headers: { "content-type": "application/merge-patch+json" },
      body: JSON.stringify({ metadata: { uid: metadata.uid }, status: { phase: "Running", conditions } }),
    };
    // The control plane may have stopped.
    sleep(START_MS)
      .then(() => plane.send(request))
      .catch(() => {});
  });
}
