// Every label and annotation that kubeplan reads or stores. docs/stored-format.md describes their values.
import { toBase64url } from "@exodus/bytes/base64.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { cached } from "./cache.js";
import type { ApiObject } from "./object.js";
import type { Identity } from "./ref.js";

// On members.
export const PART_OF = "applyset.kubernetes.io/part-of";
export const DIGEST = "kubeplan/digest";
export const OWNER = "kubeplan/owner";
export const GENERATED = "kubeplan/generated";

/** The keys of a Secret's generated values that open nothing, and so need not be kept. */
export const DISPOSABLE = "kubeplan/disposable";
/** On a replacement: the fields that it has from other managers of the object that it replaced. */
export const CARRIED = "kubeplan/carried";
/** On an object of `finalize`: the uid of the owner that it was made for. */
export const FINALIZES = "kubeplan/finalizes";

/** On a workload, followed by a hash of a stamp's key: the stamp that its pods are taken to have. */
export const ASSUMED_PREFIX = "kubeplan/assumed.";
/** On a workload: the `keys` with which a stamp was made. */
export const STAMPED_KEYS_PREFIX = "kubeplan/stamped-keys.";
/** On a workload: a hash of the versions of the sources that a stamp was made from. */
export const SOURCE_VERSIONS_PREFIX = "kubeplan/source-versions.";
/** In a Secret's data, followed by a key: that key's generated value before its last rotation. */
export const PREVIOUS_PREFIX = "kubeplan.previous.";

// On the owner.
export const SET_ID = "applyset.kubernetes.io/id";
export const TOOLING = "applyset.kubernetes.io/tooling";
export const GROUP_KINDS = "applyset.kubernetes.io/contains-group-kinds";
export const NAMESPACES = "applyset.kubernetes.io/additional-namespaces";
export const MANAGER = "kubeplan/manager";
export const CLAIMS_OF = "kubeplan/claims-of";
export const BY_PRODUCTS = "kubeplan/by-products";
export const TARGETS = "kubeplan/targets";
export const PENDING = "kubeplan/pending";
export const SURVIVORS = "kubeplan/survivors";
export const SUPPLIED = "kubeplan/supplied";
export const STILL_USED = "kubeplan/still-used";
export const COMPLETED = "kubeplan/completed";
export const RESTART_TURN = "kubeplan/restart-turn";
export const SALT = "kubeplan/salt";
export const FINALIZED = "kubeplan/finalized";
/** Set by the controller while the last render had `paused`. */
export const PAUSED = "kubeplan/paused";
export const FRAGMENT_DIGEST = "kubeplan/fragment-digest";
export const FINALIZER = "kubeplan/teardown";
export const THIS_TOOLING = "kubeplan/v1";

/** Set by a person, to let an owner go whose `finalize` cannot be done. */
export const SKIP_FINALIZE = "kubeplan/skip-finalize";

// On the targets of contributions, followed by a hash of the contributing set's id.
export const LEDGER_PREFIX = "kubeplan/ledger.";

// Choices that a manifest makes for itself.
export const KEEP = "kubeplan/keep";
export const ADOPT = "kubeplan/adopt";
export const RECREATE = "kubeplan/recreate";
export const CREATE_ONLY = "kubeplan/create-only";
export const RUN_ONCE = "kubeplan/run-once";
export const OPTIONAL = "kubeplan/optional";
export const NO_STATUS = "kubeplan/no-status";
export const IGNORE = "kubeplan/ignore";
export const DEPENDS_ON = "config.kubernetes.io/depends-on";
export const HELM_POLICY = "helm.sh/resource-policy";

// Written by others.
export const ACCOUNT_NAME = "kubernetes.io/service-account.name";
export const ACCOUNT_UID = "kubernetes.io/service-account.uid";
export const REVISION = "deployment.kubernetes.io/revision";
export const TEMPLATE_GENERATION = "deprecated.daemonset.template.generation";
export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** Annotations that come along with an exported object. An outdated account uid would get a token Secret deleted. */
export const NEVER_DECLARED = [
  LAST_APPLIED,
  CARRIED,
  DIGEST,
  FRAGMENT_DIGEST,
  OWNER,
  ACCOUNT_UID,
  REVISION,
  TEMPLATE_GENERATION,
];

/** The first 128 bits of SHA-256, in hex: short enough for a label value. */
export function shortHash(text: string): string {
  return bytesToHex(sha256(utf8ToBytes(text))).slice(0, 32);
}

/** The ApplySet id of KEP-3659. */
export function setIdOf({ name, namespace, kind, group }: Identity): string {
  return setIdOfText(`${name}.${namespace}.${kind}.${group}`);
}

const setIdOfText = cached((text) => `applyset-${toBase64url(sha256(utf8ToBytes(text)))}-v1`);

export function setOf(object: ApiObject): string | undefined {
  return object.metadata.labels?.[PART_OF];
}
