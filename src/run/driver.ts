// The one place where kubeplan awaits, sleeps, reads a clock and draws random bytes. The machines make every decision.
import { isNonEmpty } from "fp-ts/lib/Array.js";
import { left, right } from "fp-ts/lib/Either.js";
import { toUndefined, tryCatch } from "fp-ts/lib/Option.js";
import { decode, errorsOf } from "../model/decode/input-error.js";
import type { DesiredArgument } from "../model/desired.js";
import type { KubeObject } from "../model/object.js";
import { unknownOptionErrors } from "../model/option-names.js";
import type { Outcome } from "../model/outcome.js";
import type { Request, Send } from "../model/send.js";
import type { Plan } from "../model/step.js";
import { messageOf } from "../model/thrown.js";
import type { AnyStatus } from "../model/typed.js";
import type { Prepared } from "../plan/replan/prepared.js";
import type { Answer, CallAnswer, Effect, Machine } from "./machine.js";
import { OptionsCodec, type ReconcileOptions, type RunOptions } from "./options.js";
import { invalid } from "./outcome.js";
import { reconciling } from "./reconcile.js";
import { header } from "./replies.js";
import { running } from "./run.js";
import { isBusy, whileBusy } from "./running-calls.js";
import { Slots } from "./slots.js";

/** Sends a plan's steps, as many at once as `after` allows. It never rejects for a cluster or input problem. */
export async function run(plan: Plan, send: Send, options: RunOptions = {}): Promise<Outcome> {
  return checked(send, options) ?? drive(running(plan, options), send, options);
}

/**
 * Reads what the owner has, plans, runs, and plans again until nothing is left to do. It never rejects for a cluster or
 * input problem. Given a `Prepared`, its outcome has the one for the next pass.
 */
export async function reconcile<Owner extends KubeObject = KubeObject, Status extends AnyStatus = AnyStatus>(
  desired: DesiredArgument<Owner, Status> | Prepared,
  send: Send,
  options: ReconcileOptions = {},
): Promise<Outcome & { readonly prepared?: Prepared }> {
  const refusal = checked(send, options);
  if (refusal !== undefined) return refusal;
  const { outcome, prepared } = await drive(reconciling(desired, options), send, options);
  return prepared === undefined ? outcome : { ...outcome, prepared };
}

/** Reads what `reconcile` would, and gives its first plan. It sends nothing but GET, and never rejects for a cluster or input problem. */
export async function preview<Owner extends KubeObject = KubeObject, Status extends AnyStatus = AnyStatus>(
  desired: DesiredArgument<Owner, Status>,
  send: Send,
  options: ReconcileOptions = {},
): Promise<Outcome & { readonly plan?: Plan }> {
  const refusal = checked(send, options);
  if (refusal !== undefined) return refusal;
  const { outcome, planned } = await drive(reconciling(desired, options, "preview"), send, options);
  return planned === undefined || outcome.state === "invalid" ? outcome : { ...outcome, plan: planned.plan };
}

/** The outcome for bad arguments, if they are. */
function checked(send: Send, options: ReconcileOptions): Outcome | undefined {
  const errors = [...errorsOf(decode(OptionsCodec, options, "options")), ...unknownOptionErrors(options)];
  if (typeof send !== "function")
    errors.push({ code: "invalid", at: ["send"], cause: "it is not a function", remedy: "Pass a `Send`." });
  return isNonEmpty(errors) ? invalid(errors) : undefined;
}

/** Calls `wake` after `ms`, unless the function that it returns is called first. */
export type After = (ms: number, wake: () => void) => () => void;

export const systemAfter: After = (ms, wake) => {
  const timer = setTimeout(wake, Math.min(ms, LONGEST_TIMER_MS));
  return () => clearTimeout(timer);
};

/** `connection` is the caller's own `send`, if `send` wraps it. */
export function drive<T>(
  machine: Machine<T>,
  send: Send,
  options: ReconcileOptions,
  after = systemAfter,
  connection = send,
): Promise<T> {
  return new Driver(send, options, after, connection).drive(machine);
}

const DEFAULT_CONCURRENCY = 8;
const DEFAULT_TIMEOUT_MS = 60_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const noReply = (body: string, aborted = false): Answer => ({ status: 0, body, aborted });

/** Node's codes for a connection that the other side has closed. `fetch` puts them in a `cause`. */
export function isCut(error: unknown, depth = 0): boolean {
  const { code, cause } = Object(error) as { code?: unknown; cause?: unknown };
  return (
    code === "ECONNRESET" || code === "EPIPE" || code === "UND_ERR_SOCKET" || (depth < 2 && isCut(cause, depth + 1))
  );
}

class Driver {
  readonly #send: Send;
  readonly #options: ReconcileOptions;
  readonly #after: After;
  readonly #slots: Slots;
  readonly #connection: Send;
  /** One listener on the caller's signal serves every request and pause. */
  readonly #interruptible = new Set<() => void>();
  #lastAnswer: Answer | undefined;

  constructor(send: Send, options: ReconcileOptions, after: After, connection: Send) {
    this.#connection = connection;
    this.#after = after;
    this.#send = send;
    this.#options = options;
    this.#slots = new Slots(options.concurrency ?? DEFAULT_CONCURRENCY);
  }

  async drive<T>(machine: Machine<T>): Promise<T> {
    const interrupt = (): void => this.#interruptible.forEach((stop) => stop());
    this.#options.signal?.addEventListener("abort", interrupt);
    try {
      return await this.#play(machine);
    } finally {
      this.#options.signal?.removeEventListener("abort", interrupt);
    }
  }

  async #play<T>(machine: Machine<T>): Promise<T> {
    let step = machine.next();
    while (!step.done) step = machine.next(await this.#perform(step.value));
    return step.value;
  }

  #perform(effect: Effect): unknown {
    const { onStep, now = Date.now() } = this.#options;
    switch (effect.do) {
      case "send":
        return this.#request(effect.request);
      case "sleep":
        return effect.idle ? this.#slots.without(() => this.#sleep(effect.ms)) : this.#sleep(effect.ms);
      case "all":
        return this.#slots.drain(effect.next, (machine) => this.#play(machine));
      case "now":
        return typeof now === "function" ? (toUndefined(tryCatch(now)) ?? Number.NaN) : now;
      case "entropy":
        return crypto.getRandomValues(new Uint8Array(32));
      case "call":
        return this.#call(effect);
      case "is-busy":
        return isBusy(effect.subject, this.#connection);
      case "server-time":
        return this.#lastAnswer && (Date.parse(header(this.#lastAnswer, "date")) || undefined);
      case "report":
        // An `onStep` that throws or rejects must not leave a plan half run.
        new Promise((resolve) => resolve(onStep?.(effect.event))).catch(() => {});
        return undefined;
    }
  }

  async #request(request: Request): Promise<Answer> {
    const { signal, requestTimeoutMs = DEFAULT_TIMEOUT_MS } = this.#options;
    const abandon = new AbortController();
    const sent = async (): Promise<Answer> => {
      try {
        const reply = await this.#send({ ...request, signal: abandon.signal });
        return typeof reply.status === "number" && typeof reply.body === "string"
          ? { status: reply.status, body: reply.body, headers: reply.headers }
          : noReply("`send` must resolve to a numeric status and a body as text");
      } catch (error) {
        return { ...noReply(messageOf(error), signal?.aborted), wasCut: isCut(error) };
      }
    };
    const answer = await this.#within(requestTimeoutMs, sent);
    if (answer !== undefined) return (this.#lastAnswer = answer);
    abandon.abort(signal?.reason);
    return signal?.aborted ? noReply("aborted", true) : noReply(`${requestTimeoutMs} ms went by`);
  }

  async #call({ name, argument, subject }: Extract<Effect, { do: "call" }>): Promise<CallAnswer> {
    if (isBusy(subject, this.#connection)) return "busy";
    const { calls, signal, requestTimeoutMs = DEFAULT_TIMEOUT_MS } = this.#options;
    const abandon = new AbortController();
    const made = (): unknown => calls?.[name]?.({ ...structuredClone(argument), signal: abandon.signal });
    const answer = await this.#within(requestTimeoutMs, () =>
      whileBusy(subject, this.#connection, made).then(right<string, unknown>, (error: unknown) =>
        left(messageOf(error)),
      ),
    );
    if (answer !== undefined) return answer;
    abandon.abort(signal?.reason);
    return left(signal?.aborted ? "the pass was stopped" : "it did not end in time");
  }

  async #sleep(ms: number): Promise<void> {
    const { sleep } = this.#options;
    await (sleep === undefined ? this.#within(ms) : this.#within(Infinity, async () => sleep(ms)));
  }

  /** Resolves to `undefined` if the time runs out or the caller aborts before `work` is done. */
  #within<T>(ms: number, work?: () => Promise<T>): Promise<T | undefined> {
    if (this.#options.signal?.aborted) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      const finish = (value?: T): void => {
        cancel?.();
        this.#interruptible.delete(stop);
        resolve(value);
      };
      const stop = (): void => finish();
      const cancel = ms === Infinity ? undefined : this.#after(ms, stop);
      this.#interruptible.add(stop);
      work?.().then(finish, stop);
    });
  }
}
