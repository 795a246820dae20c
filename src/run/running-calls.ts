// The functions of calls that have not settled. One that ignores its signal runs on after its pass, and must not be overtaken.
import { identityOfRef, keyOf } from "../model/ref.js";
import { isUndo, type CallStep } from "../model/step.js";

/** What one run of a function acts on. */
export interface Subject {
  readonly owner: string;
  /** The same for a call and for its undo. */
  readonly call: string;
  /** The function that undoes it, and its id. Calls of several names can share these. */
  readonly undoing: string | undefined;
  readonly isUndo: boolean;
}

export function subjectOf({ id, target, name, undo, argument }: CallStep): Subject {
  const undoneBy = isUndo({ id }) ? name : undo;
  return {
    owner: keyOf(identityOfRef(target)),
    call: id.replace(/^call:undo\//, "call:make/"),
    undoing: undoneBy && JSON.stringify([undoneBy, argument?.id]),
    isUndo: isUndo({ id }),
  };
}

function overlap(one: Subject, other: Subject): boolean {
  return one.call === other.call || ((one.isUndo || other.isUndo) && one.undoing === other.undoing);
}

export class RunningCalls {
  static readonly #byConnection = new WeakMap<object, RunningCalls>();
  readonly #byOwner = new Map<string, Set<Subject>>();

  /** Two clusters may have owners of one name, so each connection has its own. */
  static of(connection: object): RunningCalls {
    const calls = RunningCalls.#byConnection.get(connection) ?? new RunningCalls();
    RunningCalls.#byConnection.set(connection, calls);
    return calls;
  }

  standInTheWayOf(subject: Subject): boolean {
    return [...(this.#byOwner.get(subject.owner) ?? [])].some((other) => overlap(subject, other));
  }

  async during<T>(subject: Subject, run: () => T): Promise<Awaited<T>> {
    const running = this.#byOwner.get(subject.owner) ?? new Set();
    this.#byOwner.set(subject.owner, running.add(subject));
    try {
      return await run();
    } finally {
      running.delete(subject);
      if (running.size === 0) this.#byOwner.delete(subject.owner);
    }
  }
}
