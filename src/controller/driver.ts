// Carries out the machine's commands, and tells it what came of them. It decides nothing.
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import { isLeft } from "fp-ts/lib/Either.js";
import { printable } from "../explain/printable.js";
import type { Kind } from "../model/kinds/kind.js";
import type { KubeObject } from "../model/object.js";
import { identityOf } from "../model/ref.js";
import type { Request, Send, StreamedReply } from "../model/send.js";
import { drive, isCut, systemAfter } from "../run/driver.js";
import { send as sending, type Machine } from "../run/machine.js";
import type { ReconcileOptions } from "../run/options.js";
import { newElection } from "./election.js";
import { healthOf } from "./health.js";
import { step } from "./machine.js";
import { Meter, type WatchingSend } from "./meter.js";
import { metricsOf } from "./metrics.js";
import { checkOptions, WORKERS } from "./options.js";
import { recording } from "./outbox.js";
import type { Command, Connection, Event, PassOrder } from "./protocol.js";
import { discovering, failedWith, listing, readEvents, requestFor } from "./reading.js";
import { initialState, mayWork, type State } from "./state.js";
import type { Clock, ControllerOptions, ManyKindsOptions, Options, RunningController } from "./types.js";
import { work, type Workplace } from "./worker.js";

const STALL_MS = 5000;

export const SYSTEM_CLOCK: Clock = { now: () => performance.timeOrigin + performance.now(), after: systemAfter };

/** Keeps every owner of the given kinds reconciled. It rejects only for bad options, or if it can discover none of the kinds. */
export function startController<Owner extends KubeObject = KubeObject>(
  options: ControllerOptions<Owner>,
): Promise<RunningController>;
export function startController<const Owners extends readonly unknown[]>(
  options: ManyKindsOptions<Owners>,
): Promise<RunningController>;
export async function startController(given: unknown): Promise<RunningController> {
  const options = checkOptions(given, "startController");
  const { kinds, lease, shard, namespaces, maxRestarting, workers = WORKERS, events = true } = options;
  const ownerKinds = await discoverOwners(options, "startController");
  const ofShard = lease && { ...lease, name: shard ? `${lease.name}-${shard.index}` : lease.name };
  const election = ofShard && newElection(ofShard, ofShard.identity ?? bytesToHex(randomBytes(8)));
  const config = { kinds, shard, namespaces, maxRestarting, workers, events };
  return new Driver(options, initialState(config, ownerKinds, election)).start();
}

/** A running controller waits for a kind that is missing, provided that it has another to serve meanwhile. */
export async function discoverOwners(
  { kinds, send, clock }: Options,
  caller: "startController" | "previewController",
): Promise<Kind[]> {
  const types = [...new Map(kinds.map(({ kind }) => [`${kind.kind} in ${kind.apiVersion}`, kind]))];
  const results = await Promise.all(
    types.map(async ([name, type]) => ({ name, found: await drive(discovering(type), send, {}, clock?.after) })),
  );
  const found = results.flatMap((each) => (isLeft(each.found) ? [] : each.found.right));
  for (const { name, found: result } of results) {
    const isFatal =
      isLeft(result) && (found.length === 0 || (caller === "previewController" && result.left.status !== 404));
    if (isFatal) throw new Error(`${caller}: ${name} cannot be served, because ${result.left.message}.`);
  }
  return found;
}

class Driver {
  readonly #options: Options;
  readonly #clock: Clock;
  readonly #send: WatchingSend;
  readonly #meter = new Meter();
  readonly #timers = new Map<string, () => void>();
  readonly #connections = new Map<string, AbortController>();
  readonly #passes = new Set<AbortController>();
  readonly #lifetime = new AbortController();
  #state: State;
  #finish = (): void => {};

  constructor(options: Options, state: State) {
    this.#options = options;
    this.#clock = options.clock ?? SYSTEM_CLOCK;
    this.#state = state;
    this.#send = this.#meter.counting(options.send as WatchingSend);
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
      metrics: () => metricsOf(this.#state, this.#meter, this.#clock.now()),
    };
  }

  #dispatch(event: Event): void {
    const [state, commands] = step(this.#state, event, this.#clock.now());
    this.#state = state;
    for (const command of commands) this.#perform(command);
  }

  #perform(command: Command): void {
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
      case "check":
        return this.#connect(command, (signal) => this.#drive(listing(command), this.#send, { signal }));
      case "watch":
        return this.#connect(command, (signal) => this.#watch(command, signal));
      case "close":
        this.#connections.get(command.key)?.abort();
        return void this.#connections.delete(command.key);
      case "pass":
        return this.#report(this.#pass(command));
      case "abort-passes":
        return this.#passes.forEach((each) => each.abort());
      case "record": {
        const { signal } = this.#lifetime;
        return this.#report(
          this.#drive(recording(command.event, command.isStored), this.#sendWhileLeading, { signal }),
        );
      }
      case "lease": {
        const { request, timeoutMs: requestTimeoutMs } = command;
        const replied = this.#drive(sending(request), this.#send, { requestTimeoutMs });
        return this.#report(replied.then((reply) => ({ type: "lease", method: request.method, sentAt: now, reply })));
      }
      case "log": {
        const { log = console.error } = this.#options;
        return quietly(() => log(printable(`kubeplan: ${command.line}`)));
      }
      case "finish":
        this.#timers.forEach((cancel) => cancel());
        this.#lifetime.abort();
        return this.#finish();
    }
  }

  #drive<T>(machine: Machine<T>, send: Send, options: ReconcileOptions): Promise<T> {
    return drive(machine, send, options, this.#clock.after);
  }

  /** A process that was frozen wakes up before its timers fire, so each request and call checks the Lease for itself. */
  async #whileLeading<T>(act: () => T): Promise<Awaited<T>> {
    if (!mayWork(this.#state, this.#clock.now())) throw new Error("this replica does not hold the Lease");
    return await act();
  }

  readonly #sendWhileLeading = (request: Request): ReturnType<Send> => this.#whileLeading(() => this.#send(request));

  #report(event: Promise<Event>): void {
    void event.then((each) => this.#dispatch(each));
  }

  #connect({ key, serial }: Connection, open: (signal: AbortSignal) => Promise<Event>): void {
    this.#connections.get(key)?.abort();
    const connection = new AbortController();
    this.#connections.set(key, connection);
    this.#report(
      open(connection.signal).catch((error: unknown) => ({ type: "closed", key, serial, ...failedWith(error) })),
    );
  }

  async #watch(command: Extract<Command, { do: "watch" }>, signal: AbortSignal): Promise<Event> {
    const { key, serial } = command;
    const open = (): Promise<StreamedReply> => this.#send.stream({ ...requestFor(command), signal });
    // A load balancer may close an idle connection just as it is used again, which is no reason to list.
    const reply = await open().catch((error: Error) => (isCut(error) ? open() : Promise.reject(error)));
    const end = await readEvents(reply, (event) => this.#dispatch({ type: "changed", key, serial, event }));
    return { type: "closed", key, serial, ...end };
  }

  async #pass(order: PassOrder): Promise<Event> {
    const [{ key, owner, waitedMs }, pass, started] = [order, new AbortController(), this.#clock.now()];
    this.#passes.add(pass);
    // The user's functions may call `stop`, which must not happen in the middle of this step's commands.
    await Promise.resolve();
    const stalls: (() => void)[] = [];
    const outside: Workplace["outside"] = (run) => {
      const cancel = this.#clock.after(STALL_MS, () => this.#dispatch({ type: "stalled", key }));
      stalls.push(cancel);
      return this.#whileLeading(run).finally(cancel);
    };
    const place = { options: this.#options, clock: this.#clock, send: this.#sendWhileLeading, outside };
    const { hasThrown, ...report } = await work(order, place, pass.signal);
    for (const cancel of stalls) cancel();
    this.#passes.delete(pass);
    this.#meter.ofKind(identityOf(owner)).countPass(report.outcome, hasThrown, waitedMs, this.#clock.now() - started);
    quietly(() => this.#options.onOutcome?.(report.outcome, owner));
    return { type: "passed", key, report };
  }
}

/** A hook that throws or rejects must not stop the controller. */
function quietly(call: () => unknown): void {
  new Promise((resolve) => resolve(call())).catch(() => {});
}
