// Carries out the machine's commands, and tells it what came of them. It decides nothing.
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import { left, right, type Either } from "fp-ts/lib/Either.js";
import { printable } from "../explain/printable.js";
import type { Desired } from "../model/desired.js";
import { isObject } from "../model/json/json.js";
import type { CallArgument } from "../model/live.js";
import type { ApiObject, KubeObject } from "../model/object.js";
import type { Outcome } from "../model/outcome.js";
import type { Request, Send } from "../model/send.js";
import { messageOf } from "../model/thrown.js";
import { drive } from "../run/driver.js";
import { send as sending } from "../run/machine.js";
import type { ReconcileOptions } from "../run/options.js";
import { retry } from "../run/outcome.js";
import type { PassEnd } from "../run/reconcile.js";
import { newElection } from "./election.js";
import { recording } from "./events.js";
import { mayWork, step } from "./machine.js";
import { healthOf, metricsOf, NO_PASSES, withPass } from "./metrics.js";
import { needsOf } from "./needs.js";
import { checkOptions } from "./options.js";
import { passing } from "./pass.js";
import type { Command, Connection, Event, PassReport } from "./protocol.js";
import { discovering, listing, readEvents, requestFor } from "./reading.js";
import { initialState, type State } from "./state.js";
import type { Clock, ControllerOptions, ManyKindsOptions, Options, OwnerKind, RunningController } from "./types.js";

const LEASE_TIMEOUT_MS = 5000;
const RENDER_TIMEOUT_MS = 60_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const SYSTEM_CLOCK: Clock = {
  now: () => performance.timeOrigin + performance.now(),
  after: (ms, wake) => {
    const timer = setTimeout(wake, Math.min(ms, LONGEST_TIMER_MS));
    return () => clearTimeout(timer);
  },
};

/** Keeps every owner of the given kinds reconciled. It rejects only for bad options, or if a kind cannot be discovered. */
export function startController<Owner extends KubeObject = KubeObject>(
  options: ControllerOptions<Owner>,
): Promise<RunningController>;
export function startController<const Owners extends readonly unknown[]>(
  options: ManyKindsOptions<Owners>,
): Promise<RunningController>;
export async function startController(given: unknown): Promise<RunningController> {
  const options = checkOptions(given, "startController");
  const { lease, shard, namespaces, workers = 8 } = options;
  const kinds = await Promise.all(
    options.kinds.map(async ({ kind, selector }) => ({
      kind: await drive(discovering(kind), options.send, {}),
      selector,
    })),
  );
  const election =
    lease &&
    newElection(
      lease.namespace,
      shard ? `${lease.name}-${shard.index}` : lease.name,
      lease.identity ?? bytesToHex(randomBytes(8)),
    );
  return new Driver(options, initialState({ kinds, shard, namespaces, workers }, election)).start();
}

class Driver {
  readonly #options: Options;
  readonly #clock: Clock;
  readonly #timers = new Map<string, () => void>();
  readonly #connections = new Map<string, AbortController>();
  readonly #passes = new Set<AbortController>();
  #state: State;
  #tally = NO_PASSES;
  #finish = (): void => {};

  constructor(options: Options, state: State) {
    this.#options = options;
    this.#clock = options.clock ?? SYSTEM_CLOCK;
    this.#state = state;
  }

  start(): RunningController {
    const finished = new Promise<void>((resolve) => (this.#finish = resolve));
    this.#dispatch({ type: "start" });
    return {
      stop: () => {
        this.#dispatch({ type: "stop" });
        return finished;
      },
      health: () => healthOf(this.#state, this.#clock.now()),
      metrics: () => metricsOf(this.#state, this.#tally, this.#clock.now()),
    };
  }

  #dispatch(event: Event): void {
    const [state, commands] = step(this.#state, event, this.#clock.now());
    this.#state = state;
    for (const command of commands) this.#perform(command);
  }

  #perform(command: Command): void {
    const { send, log = console.error } = this.#options;
    const now = this.#clock.now();
    switch (command.do) {
      case "timer": {
        const { name, at } = command;
        this.#timers.get(name)?.();
        if (at === undefined) return void this.#timers.delete(name);
        const wake = (): void => {
          this.#timers.delete(name);
          this.#dispatch({ type: "timer", name });
        };
        return void this.#timers.set(name, this.#clock.after(Math.max(0, Math.ceil(at - now)), wake));
      }
      case "list":
        return this.#connect(command, (signal) => drive(listing(command), send, { signal, ...this.#virtualTime() }));
      case "watch":
        return this.#connect(command, (signal) => this.#watch(command, signal));
      case "close":
        this.#connections.get(command.key)?.abort();
        return void this.#connections.delete(command.key);
      case "pass":
        return this.#report(this.#pass(command).then((report) => ({ type: "passed", key: command.key, report })));
      case "abort-passes":
        return this.#passes.forEach((each) => each.abort());
      case "lease": {
        const { method } = command.request;
        const replied = drive(sending(command.request), send, { requestTimeoutMs: LEASE_TIMEOUT_MS });
        return this.#report(replied.then((reply) => ({ type: "lease", method, sentAt: now, reply })));
      }
      case "log":
        return quietly(() => log(printable(`kubeplan: ${command.line}`)));
      case "finish":
        this.#timers.forEach((cancel) => cancel());
        return this.#finish();
    }
  }

  #report(event: Promise<Event>): void {
    void event.then((each) => this.#dispatch(each));
  }

  #connect({ key, serial }: Connection, open: (signal: AbortSignal) => Promise<Event>): void {
    this.#connections.get(key)?.abort();
    const connection = new AbortController();
    this.#connections.set(key, connection);
    const failed = (error: unknown): Event => ({ type: "closed", key, serial, status: 0, message: messageOf(error) });
    this.#report(open(connection.signal).catch(failed));
  }

  #virtualTime(): Pick<ReconcileOptions, "now" | "sleep"> {
    const { clock } = this.#options;
    return clock === undefined
      ? {}
      : { now: clock.now, sleep: (ms) => new Promise((resolve) => clock.after(ms, resolve)) };
  }

  async #watch(command: Extract<Command, { do: "watch" }>, signal: AbortSignal): Promise<Event> {
    const { key, serial } = command;
    const reply = await (this.#options.send as Required<Send>).stream({ ...requestFor(command), signal });
    const end = await readEvents(reply, (event) => this.#dispatch({ type: "changed", key, serial, event }));
    return { type: "closed", key, serial, ...end };
  }

  /** On the left is why there is no spec. A render that never settles must not keep its worker. */
  async #render({ render }: OwnerKind, owner: ApiObject, signal: AbortSignal): Promise<Either<string, Desired>> {
    const { options } = this.#options;
    let cancel = (): void => {};
    try {
      const ms = options?.requestTimeoutMs ?? RENDER_TIMEOUT_MS;
      const desired = await new Promise((resolve, reject) => {
        signal.addEventListener("abort", () => reject(new Error("it was aborted")));
        cancel = this.#clock.after(ms, () => reject(new Error(`it did not return within ${ms / 1000} s`)));
        Promise.resolve(render(structuredClone(owner))).then(resolve, reject);
      });
      return isObject(desired) ? right(desired as unknown as Desired) : left("it returned no object");
    } catch (error) {
      return left(messageOf(error));
    } finally {
      cancel();
    }
  }

  async #pass({
    owner,
    kindIndex,
    snapshot,
    previous,
    prepared,
  }: Extract<Command, { do: "pass" }>): Promise<PassReport> {
    const { kinds, options, events = true, onOutcome, namespaces } = this.#options;
    const kind = kinds[kindIndex] as OwnerKind;
    const [pass, started] = [new AbortController(), this.#clock.now()];
    this.#passes.add(pass);
    // A process that was frozen wakes up before its timers fire, so each request checks the Lease for itself.
    const whileLeading = async <T>(act: () => T): Promise<Awaited<T>> => {
      if (!mayWork(this.#state, this.#clock.now())) throw new Error("this replica does not hold the Lease");
      return await act();
    };
    const send = (request: Request): ReturnType<Send> => whileLeading(() => this.#options.send(request));
    const bound = Object.fromEntries(
      Object.entries(kind.calls ?? {}).map(([name, call]) => [
        name,
        (argument: CallArgument) => whileLeading(() => call(structuredClone(owner), argument)),
      ]),
    );
    // A waiting owner is woken by a watch, and holds no worker meanwhile.
    const all: ReconcileOptions = {
      waitMs: 0,
      ...this.#virtualTime(),
      ...options,
      calls: bound,
      snapshot,
      previous,
      signal: pass.signal,
    };
    const rendered = prepared ? right(prepared) : await this.#render(kind, owner, pass.signal);
    const end = await drive(passing(owner, rendered, all), send, all).catch((error: unknown): PassEnd => ({
      outcome: crashed(error),
    }));
    if (events) await drive(recording(owner, end.outcome, previous), send, all);
    this.#passes.delete(pass);
    this.#tally = withPass(this.#tally, end.outcome, this.#clock.now() - started);
    quietly(() => onOutcome?.(end.outcome, owner));
    // After a failure it renders again, in case the render read something that has been mended.
    const isSound = end.outcome.state === "converged" || end.outcome.state === "waiting";
    return {
      outcome: end.outcome,
      needs: needsOf(end, owner, namespaces !== undefined),
      rendered:
        isSound && end.prepared
          ? { resourceVersion: owner.metadata.resourceVersion, prepared: end.prepared }
          : undefined,
    };
  }
}

function crashed(error: unknown): Outcome {
  return retry(`this is a bug in kubeplan: ${messageOf(error)}`, { writes: [], problems: [], notes: [] });
}

/** A hook that throws or rejects must not stop the controller. */
function quietly(call: () => unknown): void {
  new Promise((resolve) => resolve(call())).catch(() => {});
}
