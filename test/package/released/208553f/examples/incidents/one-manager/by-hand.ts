import type { Send } from "kubeplan";
import { Client } from "../client.js";
import { gatesPhase, readyPhase, renderPhase, type Package } from "./controller.js";

export async function byHand(pkg: Package, send: Send): Promise<void> {
  const client = new Client(send, "packages");
  // The bug: an apply drops what its manager leaves out, so each phase hides behind a name of its own.
  await client.apply(gatesPhase(pkg), "", "packages-gates");
  await client.apply(gatesPhase(pkg), "/status", "packages-gates");
  if (pkg.status?.renderedCommit !== pkg.spec.commit)
    await client.apply(renderPhase(pkg), "/status", "packages-render");
  await client.apply(readyPhase(pkg), "/status");
}
