import { incident as certificates } from "./certificates/incident.js";
import type { Incident } from "./incident.js";
import { incident as oneManager } from "./one-manager/incident.js";
import { incident as pullSecrets } from "./pull-secrets/incident.js";
import { incident as tokenSecret } from "./token-secret/incident.js";
import { incident as versionStamp } from "./version-stamp/incident.js";

const all = {
  "token-secret": tokenSecret,
  "pull-secrets": pullSecrets,
  "one-manager": oneManager,
  "version-stamp": versionStamp,
  certificates,
};

/** Each has a spec of its own type, which only ever goes back into the same incident. */
export const INCIDENTS = all as Readonly<Record<keyof typeof all, Incident<unknown>>>;
