import { toBase64 } from "../../../model/base64.js";
import { ACCOUNT_NAME, ACCOUNT_UID } from "../../../model/format.js";
import { objectAt } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import { select, TOKEN_TYPE, indexKey } from "../storage.js";
import type { Client } from "../types.js";
import { is, type Builtin } from "./builtin.js";

function syncToken(secret: ApiObject | undefined, client: Client): void {
  if (secret?.type !== TOKEN_TYPE) return;
  const { namespace = "", annotations = {} } = secret.metadata;
  const name = annotations[ACCOUNT_NAME] ?? "";
  const uid = client.get({ apiVersion: "v1", kind: "ServiceAccount", namespace, name })?.metadata.uid;
  if (uid === undefined || (annotations[ACCOUNT_UID] || uid) !== uid) return client.delete(secret);
  const data = objectAt(secret, "data") ?? {};
  if (data.token && data.namespace && data["ca.crt"]) return;
  client.patch(secret, {
    metadata: { annotations: { [ACCOUNT_UID]: uid } },
    data: {
      token: data.token || toBase64(`token of ${uid} in ${secret.metadata.uid}`),
      namespace: toBase64(namespace),
      "ca.crt": toBase64("the cluster's certificate authority"),
    },
  });
}

/** Fills in a token Secret, and deletes one whose ServiceAccount is missing or is a newer one of the same name. */
export const tokens: Builtin = {
  name: "token",
  watches: ({ after, object }) =>
    after === undefined ? is(object, "ServiceAccount") : is(after, "Secret") && after.type === TOKEN_TYPE,
  react: ({ object }, client, server) => {
    if (object.kind === "Secret") return syncToken(client.get(object), client);
    const { namespace, name } = object.metadata;
    for (const secret of select(server.storage, "", indexKey.naming("ServiceAccount", namespace, name)))
      syncToken(secret, client);
  },
};
