import { toBase64 } from "../../../model/base64.js";
import { canonical, listAt, objectAt, stringAt } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import { kindNamed } from "../catalog.js";
import type { Server } from "../server.js";
import { prefixOf, select, indexKey } from "../storage.js";
import type { Client } from "../types.js";
import { alive, is, type Builtin } from "./builtin.js";

const CERTIFICATE = { group: "cert-manager.io", kind: "Certificate" };
const CERTIFICATE_NAME = "cert-manager.io/certificate-name";

function issue(certificate: ApiObject, client: Client, server: Server): void {
  const { apiVersion, kind, metadata, spec } = certificate;
  const { namespace, name, generation } = metadata;
  const secretName = stringAt(spec, "secretName");
  if (secretName === undefined) return;
  const secret = client.get({ apiVersion: "v1", kind: "Secret", namespace, name: secretName });
  const holder = secret?.metadata.annotations?.[CERTIFICATE_NAME] ?? name;
  // Of two Certificates that name one Secret, the first keeps it.
  const rival = holder === name ? undefined : alive(client, { apiVersion, kind, namespace, name: holder });
  if (stringAt(rival, "spec", "secretName") === secretName) return;

  // A key that was left behind is used again.
  const key = stringAt(secret, "data", "tls.key") ?? toBase64(`private key ${server.nextVersion()}`);
  const issued = canonical({ ...objectAt(spec), secretTemplate: undefined, key });
  client.apply(
    {
      apiVersion: "v1",
      kind: "Secret",
      metadata: {
        namespace,
        name: secretName,
        labels: { ...objectAt(spec, "secretTemplate", "labels"), "controller.cert-manager.io/fao": "true" },
        annotations: { ...objectAt(spec, "secretTemplate", "annotations"), [CERTIFICATE_NAME]: name },
      },
      type: secret?.type ?? "kubernetes.io/tls",
      data: { "tls.key": key, "tls.crt": toBase64(`certificate ${issued}`), "ca.crt": toBase64("the issuer") },
    },
    { manager: "cert-manager-certificates-issuing" },
  );

  const lastTransitionTime =
    stringAt(listAt(certificate, "status", "conditions"), 0, "lastTransitionTime") ?? client.now();
  const ready = { type: "Ready", status: "True", reason: "Ready", observedGeneration: generation, lastTransitionTime };
  if (kindNamed(server.storage, apiVersion, kind)?.hasStatus !== true) return;
  const manager = "cert-manager-certificates-readiness";
  client.patch(certificate, { status: { conditions: [ready] } }, { manager, subresource: "status" });
}

/** Issues a Certificate's Secret, issues it again if it goes, and leaves it behind when the Certificate does. */
export const certManager: Builtin = {
  name: "cert-manager",
  watches: ({ before, object }) =>
    is(object, "Secret")
      ? before?.metadata.annotations?.[CERTIFICATE_NAME] !== undefined
      : is(object, CERTIFICATE.kind, CERTIFICATE.group),
  react: ({ before, object }, client, server) => {
    const { namespace, name } = object.metadata;
    // When a Certificate stops naming a Secret, another Certificate that names it can have it.
    const secretName = object.kind === "Secret" ? name : stringAt(before, "spec", "secretName");
    const named = select(server.storage, prefixOf(CERTIFICATE), indexKey.naming("Secret", namespace, secretName ?? ""));
    for (const seen of object.kind === "Secret" ? named : [object, ...named]) {
      const certificate = alive(client, seen);
      if (certificate !== undefined) issue(certificate, client, server);
    }
  },
};
