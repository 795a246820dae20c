// The functions of calls that have not settled. One that ignores its signal runs on after its pass, and must not be overtaken.
import { identityOfRef, keyOf } from "../model/ref.js";
import { isUndo, type CallStep, type Plan } from "../model/step.js";

/** What one run of a function acts on. */
export interface Subject {
  readonly owner: string;
  /** The owner's uid, if no other cluster can have it. */
  readonly uid: string | undefined;
  /** The same for a call and for its undo. */
  readonly call: string;
  /** The function that undoes it, and its id. Calls of several names can share these. */
  readonly undoing: string | undefined;
  readonly isUndo: boolean;
}

/** An API server draws its uids at random. Those of tests, such as the in-memory cluster's, repeat. */
const RANDOM_UID = /^(?!0{8})[\da-f]{8}-[\da-f-]{27}$/;

export function subjectOf({ id, target, name, undo, argument }: CallStep, { steps }: Plan): Subject {
  const uid = steps.find((step) => step.action === "confirm")?.fence.uid;
  const undoneBy = isUndo({ id }) ? name : undo;
  return {
    owner: keyOf(identityOfRef(target)),
    uid: RANDOM_UID.test(uid ?? "") ? uid : undefined,
    call: id.replace(/^call:undo\//, "call:make/"),
    undoing: undoneBy && JSON.stringify([undoneBy, argument?.id]),
    isUndo: isUndo({ id }),
  };
}

function overlap(one: Subject, other: Subject): boolean {
  return one.call === other.call || ((one.isUndo || other.isUndo) && one.undoing === other.undoing);
}

/** By owner, each with the `send` of its pass. A function that never settles must not keep that alive. */
const running = new Map<string, Map<Subject, WeakRef<object>>>();

/** Two clusters may have owners of one name. But one `send` shows that the cluster is the same, and so does one uid. */
export function isBusy(subject: Subject, connection: object): boolean {
  const isSameCluster = (other: Subject, its: object | undefined): boolean =>
    its === connection || (subject.uid !== undefined && subject.uid === other.uid);
  return [...(running.get(subject.owner) ?? [])].some(
    ([other, its]) => isSameCluster(other, its.deref()) && overlap(subject, other),
  );
}

export async function whileBusy<T>(subject: Subject, connection: object, run: () => T): Promise<Awaited<T>> {
  const ofOwner = running.get(subject.owner) ?? new Map<Subject, WeakRef<object>>();
  running.set(subject.owner, ofOwner.set(subject, new WeakRef(connection)));
  try {
    return await run();
  } finally {
    ofOwner.delete(subject);
    if (ofOwner.size === 0) running.delete(subject.owner);
  }
}
