// A real admission webhook, served on 127.0.0.1. It needs a control plane that was started with `webhooks: true`.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import type { Api } from "../../support/world.js";

/** Returns the object to store, text to refuse it with, or nothing to let it through. */
export type Admit = (object: any, request: any) => object | string | undefined | Promise<object | string | undefined>;

export interface Webhook {
  /** While it is down, the requests that it intercepts get 500. */
  isDown: boolean;
  /** Sent with each answer. */
  warnings: string[];
  readonly stop: () => Promise<void>;
}

const SELF_SIGNED =
  "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=webhook " +
  "-addext subjectAltName=IP:127.0.0.1 -keyout - -out -";
const PROBE = "webhook-probe";

/** Intercepts creates and updates of some plurals, by default in the world's namespace. Resolves once the server calls it. */
export async function startWebhook(
  world: Api,
  resources: string[],
  admit: Admit = () => undefined,
  namespaceSelector: object = { matchLabels: { "kubernetes.io/metadata.name": world.ns } },
): Promise<Webhook> {
  const pem = execFileSync("openssl", SELF_SIGNED.split(" "), { encoding: "utf8", stdio: "pipe" });
  let wasProbed = false;
  // Node would close an idle connection just as the API server reuses it.
  const server = createServer({ key: pem, cert: pem, keepAliveTimeout: 0 }, (incoming, reply) => {
    void json(incoming).then(async ({ request, ...review }: any) => {
      wasProbed ||= request.name === PROBE;
      if (webhook.isDown) return incoming.socket.destroy();
      const verdict = request.resource.resource === "podtemplates" ? undefined : await admit(request.object, request);
      const response = { uid: request.uid, warnings: webhook.warnings, ...responseTo(verdict) };
      return reply.setHeader("content-type", "application/json").end(JSON.stringify({ ...review, response }));
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const configuration = {
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "MutatingWebhookConfiguration",
    metadata: { name: `${world.ns}-${port}` },
    webhooks: [
      {
        name: "admit.kubeplan.test",
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        clientConfig: { url: `https://127.0.0.1:${port}`, caBundle: btoa(pem.slice(pem.indexOf("-----BEGIN CERT"))) },
        namespaceSelector,
        rules: [
          {
            apiGroups: ["*"],
            apiVersions: ["*"],
            resources: [...resources, "podtemplates"],
            operations: ["CREATE", "UPDATE"],
            scope: "Namespaced",
          },
        ],
      },
    ],
  };
  const stop = async (): Promise<void> => {
    await world.delete(configuration);
    server.close().closeAllConnections();
  };
  const webhook: Webhook = { isDown: false, warnings: [], stop };
  await world.create(configuration);
  const probe = { apiVersion: "v1", kind: "PodTemplate", metadata: { name: PROBE } };
  await world.eventually(async () => {
    await world.call("POST", `${await world.collection(probe)}?dryRun=All`, probe);
    if (!wasProbed) throw new Error("the server does not call the webhook yet");
  });
  return webhook;
}

function responseTo(verdict: object | string | undefined): object {
  if (typeof verdict === "string") return { allowed: false, status: { code: 403, message: verdict } };
  if (verdict === undefined) return { allowed: true };
  const patch = Object.entries(verdict).map(([key, value]) => ({ op: "add", path: `/${key}`, value }));
  return { allowed: true, patchType: "JSONPatch", patch: Buffer.from(JSON.stringify(patch)).toString("base64") };
}
