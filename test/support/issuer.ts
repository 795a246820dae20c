import { randomUUID } from "node:crypto";
import { certificate, secret } from "./manifests.js";
import type { Api } from "./world.js";

/** One round of what cert-manager does: it issues a Secret for each Certificate, reuses a key that it finds, and deletes nothing. */
export async function issueCertificates(api: Api): Promise<void> {
  for (const { metadata, spec } of await api.list(certificate(""))) {
    const key = (await api.get(secret(spec.secretName)))?.data?.["tls.key"] ?? btoa(randomUUID());
    const issued = {
      name: spec.secretName,
      labels: spec.secretTemplate?.labels,
      annotations: { "cert-manager.io/certificate-name": metadata.name },
    };
    await api.apply(
      { apiVersion: "v1", kind: "Secret", metadata: issued, data: { "tls.key": key } },
      "cert-manager-certificates-issuing",
    );
  }
}
