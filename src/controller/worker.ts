// What a worker does for one owner, in a controller and in a preview: check it, render it, and reconcile it.
import { isLeft, left, right, type Either } from "fp-ts/lib/Either.js";
import { labelOf, type InputErrors } from "../model/decode/input-error.js";
import type { Desired } from "../model/desired.js";
import { isObject } from "../model/json/json.js";
import type { CallArgument } from "../model/live.js";
import type { ApiObject } from "../model/object.js";
import { identityOf } from "../model/ref.js";
import type { Send } from "../model/send.js";
import { messageOf } from "../model/thrown.js";
import { drive } from "../run/driver.js";
import type { Machine } from "../run/machine.js";
import type { ReconcileOptions } from "../run/options.js";
import { retry } from "../run/outcome.js";
import type { PassEnd } from "../run/reconcile.js";
import { needsOf } from "./needs.js";
import { passing } from "./pass.js";
import type { PassOrder, PassReport } from "./protocol.js";
import { StatusContest } from "./status-contest.js";
import type { Clock, Options, OwnerKind } from "./types.js";

const RENDER_TIMEOUT_MS = 60_000;

/** What a worker has besides the options. */
export interface Workplace {
  readonly options: Options;
  readonly clock: Clock;
  readonly send: Send;
  /** Runs one of the user's functions. It throws instead if this replica may no longer act. */
  readonly outside: <T>(run: () => T) => Promise<Awaited<T>>;
}

/** On the system's clock, the engine is left to prefer the server's time. */
export function timeOf({ clock }: Options): Pick<ReconcileOptions, "now"> {
  return clock ? { now: clock.now } : {};
}

/** The owner as the user's functions get it: a copy, with the defaults of its schema. */
function checked({ kind }: OwnerKind, owner: ApiObject): Either<InputErrors, ApiObject> {
  const copy = structuredClone(owner);
  return kind.check ? (kind.check(copy) as Either<InputErrors, ApiObject>) : right(copy);
}

/** On the left is why there is no spec. A render that never settles must not keep its worker. */
export async function rendered(
  kind: OwnerKind,
  owner: ApiObject,
  { options, clock, outside }: Omit<Workplace, "send">,
  signal?: AbortSignal,
): Promise<Either<InputErrors, Desired>> {
  const failure = (why: string): Either<InputErrors, never> => {
    const remedy = "Make it return a spec for every owner.";
    return left([
      { code: "callback", at: ["render"], object: labelOf(owner), cause: `the function failed: ${why}`, remedy },
    ]);
  };
  let cancel = (): void => {};
  try {
    const given = checked(kind, owner);
    if (isLeft(given)) return given;
    const ms = options.options?.requestTimeoutMs ?? RENDER_TIMEOUT_MS;
    const desired = await new Promise((resolve, reject) => {
      signal?.addEventListener("abort", () => reject(new Error("it was aborted")));
      cancel = clock.after(ms, () => reject(new Error(`it did not return within ${ms / 1000} s`)));
      outside(() => kind.render(given.right)).then(resolve, reject);
    });
    return isObject(desired) ? right(desired as unknown as Desired) : failure("it returned no object");
  } catch (error) {
    return failure(messageOf(error));
  } finally {
    cancel();
  }
}

function boundCalls(kind: OwnerKind, owner: ApiObject, { outside, send }: Workplace): ReconcileOptions["calls"] {
  const bind = (call: NonNullable<OwnerKind["calls"]>[string]) => (argument: CallArgument) => {
    const given = checked(kind, owner);
    return outside(() => call(isLeft(given) ? structuredClone(owner) : given.right, argument, send));
  };
  return Object.fromEntries(Object.entries(kind.calls ?? {}).map(([name, call]) => [name, bind(call)]));
}

/** Never rejects. `hasCrashed` says that kubeplan itself has thrown. */
export function driven(
  machine: Machine<PassEnd>,
  options: ReconcileOptions,
  place: Omit<Workplace, "outside">,
): Promise<PassEnd & { readonly hasCrashed?: true }> {
  return drive(machine, place.send, options, place.clock.after, place.options.send).catch((error: unknown) => ({
    outcome: retry(`this is a bug in kubeplan: ${messageOf(error)}`, { writes: [], problems: [], notes: [] }),
    hasCrashed: true,
  }));
}

/** `hasThrown` says that the render or kubeplan itself has thrown. */
export async function work(
  order: PassOrder,
  place: Workplace,
  signal: AbortSignal,
): Promise<PassReport & { readonly hasThrown: boolean }> {
  const [{ owner, snapshot, previous, prepared, turn }, { options, clock }] = [order, place];
  const { kinds, maxRestarting, namespaces } = options;
  const kind = kinds[order.kindIndex] as OwnerKind;
  const all: ReconcileOptions = {
    // A waiting owner is woken by a watch, and holds no worker meanwhile.
    waitMs: 0,
    ...timeOf(options),
    ...options.options,
    ...(maxRestarting !== undefined && { maxRestarting, turn }),
    calls: boundCalls(kind, owner, place),
    snapshot,
    previous,
    signal,
  };
  const contest = new StatusContest(order.status, clock.now());
  const spec = prepared ? right(prepared) : await rendered(kind, owner, place, signal);
  const end = await driven(passing(owner, spec, all, contest), all, place);
  const { outcome, knowledge, planned } = end;
  // After a failure it renders again, in case the render read something that has been mended.
  const isSound = outcome.state === "converged" || outcome.state === "waiting";
  return {
    outcome,
    owner,
    lastSeen: knowledge?.store.get(identityOf(owner)),
    needs: needsOf(end, owner, namespaces !== undefined),
    prepared: isSound ? end.prepared : undefined,
    wakeMs: planned?.plan.requeueAfterMs,
    status: contest.after(outcome.writes),
    hasThrown: end.hasCrashed ?? (isLeft(spec) && spec.left[0].code === "callback"),
  };
}
