// Everything that the owner remembers between passes. docs/stored-format.md shows each annotation.
import * as t from "io-ts";
import { RecordedCallCodec } from "./calls.js";
import { AnyObject, guard, KindName, list, Namespace, RefCodec, Selector } from "./decode/codecs.js";
import {
  BY_PRODUCTS,
  CLAIMS_OF,
  COMPLETED,
  FINALIZED,
  GROUP_KINDS,
  NAMESPACES,
  PENDING,
  RESTART_TURN,
  SALT,
  STILL_USED,
  SUPPLIED,
  SURVIVORS,
  TARGETS,
} from "./format.js";
import type { ByProduct } from "./plan-options.js";
import { jsonList, nameList, refList, type RecordFormat } from "./record-formats.js";
import { parseGroupKind, type Ref } from "./ref.js";

export interface RecordedByProduct extends ByProduct {
  readonly maker: Ref;
  /** Its clean-up has begun, and is finished even if its maker is wanted again. */
  readonly doomed: boolean;
}

const Strings = t.record(t.string, t.string);
const Pair = t.tuple([t.string, t.string]);

const GroupKindName = guard("a kind and its group", (text): text is string => {
  const { group, kind } = parseGroupKind(String(text));
  return KindName.is(kind) && /^[a-z0-9.-]*$/.test(group);
});

const ByProductCodec: t.Type<RecordedByProduct> = t.type({
  maker: RefCodec,
  target: RefCodec,
  proof: t.partial({ labels: Strings, annotations: Strings }),
  doomed: t.boolean,
});

/** Each record is a set of items. A row here is all that it takes to read, write and remove a new one. */
export const RECORDS = {
  /** The kinds of the members, such as `Deployment.apps`. An ApplySet must have this annotation. */
  kinds: nameList(GROUP_KINDS, GroupKindName, ""),
  /** The namespaces of the members, besides the owner's own. */
  namespaces: nameList(NAMESPACES, Namespace),
  /** What other controllers make for the members, and leave behind. */
  byProducts: jsonList(BY_PRODUCTS, ByProductCodec),
  /** The objects that hold entries of our contributions. */
  targets: refList(TARGETS),
  /** Writes that timed out and may still land, each with its precondition. That of a create is empty. */
  pending: jsonList(PENDING, t.type({ target: RefCodec, resourceVersion: t.string, until: t.string })),
  /** The key of a workload, and the key of an object that only its older pods name. */
  stillUsed: jsonList(STILL_USED, Pair),
  /** The key of a run-once Job that has completed, and the hash of the pod template that it ran. */
  completed: jsonList(COMPLETED, Pair),
  /** `wanted` while the spec has `finalize`, `undo` while a call has that, and then each part that is done. */
  finalized: jsonList(FINALIZED, t.string),
  /** The calls that `derive` wants, or that have yet to be undone. */
  calls: jsonList("kubeplan/calls", RecordedCallCodec),
  /** The keys of the Secrets that `derive` has read while some call had an undo. */
  secretsRead: jsonList("kubeplan/secrets-read", t.string),
  /** `cascade`, once the owner's deletion is known not to orphan. */
  deletion: jsonList("kubeplan/deletion", t.string),
  /** The key of an object that is being replaced, with what its successor takes over, and the labels of the pods that it leaves. */
  replacing: jsonList(
    "kubeplan/replacing",
    t.intersection([
      t.type({ key: t.string, values: AnyObject, stamps: list(t.string) }),
      t.partial({ order: AnyObject, pods: Selector, kept: t.boolean }),
    ]),
  ),
  /** On an owner that is a Secret and the source of a stamp: random text that salts the stamp. */
  salt: jsonList(SALT, t.string),
  /** The StatefulSets whose claims may name them as owner, or have yet to grow. */
  claimsOf: jsonList(CLAIMS_OF, t.string),
  /** The StatefulSets with pods or claims that a replacement could not bring up to date. */
  survivors: jsonList(SURVIVORS, t.string),
  /** Under `maxRestarting`: the generation or digest of the last spec that has reached every workload. */
  rolledOut: jsonList("kubeplan/rolled-out", t.string),
  /** `taken`, while the owner counts towards `maxRestarting`. */
  restartTurn: jsonList(RESTART_TURN, t.string),
  /** The key of a workload that has yet to be written, the key of a stamp, and the value with which its pods are up to date, if any. */
  assumed: jsonList("kubeplan/assumed", t.tuple([t.string, t.string, t.string])),
  /** The key of a Secret that the user has supplied, and a key in it that `live.generated` has asked for. */
  supplied: jsonList(SUPPLIED, Pair),
  /** The key of a member, and a place in it that holds text from a Secret. */
  secretFields: jsonList("kubeplan/secret-fields", Pair),
};

export type RecordName = keyof typeof RECORDS;

export type Records = {
  readonly [Name in RecordName]: (typeof RECORDS)[Name] extends RecordFormat<infer Item> ? readonly Item[] : never;
};
