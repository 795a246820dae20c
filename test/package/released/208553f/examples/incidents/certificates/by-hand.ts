import type { ApiObject, Send } from "kubeplan";
import { Client, ownedBy } from "../client.js";
import { certificates, type NodeSet } from "./controller.js";

export async function byHand(nodeSet: NodeSet & ApiObject, send: Send): Promise<void> {
  const client = new Client(send, "node-sets");
  // The bug: nothing looks for the certificates of nodes that have left, let alone for their Secrets.
  for (const certificate of certificates(nodeSet)) await client.apply(ownedBy(nodeSet, certificate));
}
