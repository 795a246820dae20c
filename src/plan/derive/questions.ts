// The `Live` that `derive` is given. Like the view behind it, it records each question.
import { isLeft, left } from "fp-ts/lib/Either.js";
import type * as t from "io-ts";
import { callKey } from "../../model/calls.js";
import { RefCodec } from "../../model/decode/codecs.js";
import { decode, type Checked, type InputError } from "../../model/decode/input-error.js";
import { ListCodec, type Selection } from "../../model/desired.js";
import type { ReadonlyIdentityMap } from "../../model/identity-map.js";
import type { Generated, Live } from "../../model/live.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import { sortedBy } from "../../model/order.js";
import { Instant } from "../../model/plan-options.js";
import type { Readiness } from "../../model/readiness.js";
import { describe, identityOf, keyOf, sameIdentity, type Identity, type Ref } from "../../model/ref.js";
import type { Unknown } from "../../snapshot/view.js";
import { judgeReadiness } from "../input/callbacks.js";
import { callsSecretOf, checkCall, resultIn, type AskedCall, type CallResult } from "../input/calls.js";
import type { Context } from "../input/context.js";
import { hasLeftTheSet, resolveRef, select } from "../input/refs.js";
import { COMPLETED_BEFORE } from "../readiness/verdicts.js";
import { observe, type Observation } from "../tasks/observation.js";
import { GeneratedCodec, newValue, PreviousCodec, type Value } from "./generated.js";
import { Values, type Rotations } from "./values.js";

/** What a call of `derive` is told, beyond what the cluster says. */
export interface Assumptions extends Rotations {
  readonly entropy: Uint8Array | string | undefined;
  /** The readiness of the objects that the plan writes or holds. */
  readonly changing: ReadonlyIdentityMap<Readiness>;
  /** The results of calls by their keys, whatever their inputs. Default: those that are stored. */
  readonly results?: ReadonlyMap<string, CallResult | undefined>;
}

export class Questions {
  readonly observed: Observation[] = [];
  readonly unknown: Unknown[] = [];
  readonly foundReady: Identity[] = [];
  /** Whether it was told of an object that exists and is not ready. */
  foundUnready = false;
  /** Whether it has asked for the readiness of an object that does not exist. */
  foundMissing = false;
  readonly times: number[] = [];
  readonly values: Values;
  /** Each answer of `live.result`, by the key of the call. */
  readonly results = new Map<string, CallResult | undefined>();
  /** They are kept here, because the function may catch what is thrown at it. */
  readonly errors: InputError[] = [];
  readonly live: Live;
  readonly assumed: Assumptions;
  readonly #context: Context;

  constructor(context: Context, assumed: Assumptions) {
    this.#context = context;
    this.assumed = assumed;
    this.values = new Values(context, assumed, {
      read: (secret) => this.#secret(secret),
      make: (asked, secret) => this.#newValue(asked, secret),
    });
    this.live = {
      owner: context.owner.object,
      get: (ref) => this.#get(this.#argument(RefCodec, ref, "get")) as never,
      list: (selection) => this.#list(this.#argument(ListCodec, selection, "list")) as never,
      readiness: (ref) => this.#readiness(this.#argument(RefCodec, ref, "readiness")),
      passed: (time) => this.#passed(new Date(this.#argument(Instant, time, "passed")).getTime()),
      generated: (value) => this.#orStop(this.values.generated(this.#argument(GeneratedCodec, value, "generated"))),
      previous: (at) => this.values.previous(this.#argument(PreviousCodec, at, "previous")),
      result: (call) => this.#result(this.#orStop(checkCall(call, "derive: live.result"))) as never,
    };
  }

  /** Nothing if one of the questions that `ask` puts is wrong. The reason is then in `errors`. */
  checking<T>(ask: () => T): T | undefined {
    const before = this.errors.length;
    try {
      return ask();
    } catch (error) {
      if (this.errors.length === before) throw error;
      return undefined;
    }
  }

  callsSecret(): ApiObject | undefined {
    const secret = callsSecretOf(this.#context);
    if (secret.namespace === "") {
      const cause = "the results of calls are kept in a Secret, and the owner has no namespace for it";
      const remedy = "Set `namespace` beside `objects`.";
      this.#orStop(left([{ code: "invalid", at: ["desired"], field: "namespace", cause, remedy }]));
    }
    return this.#secret(secret);
  }

  #secret({ namespace, name }: Identity): ApiObject | undefined {
    return this.#get({ apiVersion: "v1", kind: "Secret", namespace, name });
  }

  #result(call: AskedCall): CallResult | undefined {
    const { results } = this.assumed;
    const result = results ? results.get(callKey(call)) : resultIn(this.callsSecret(), call, this.#context);
    this.results.set(callKey(call), result);
    return result;
  }

  #get(ref: Ref): ApiObject | undefined {
    const { view, owner } = this.#context;
    const identity = resolveRef(ref, this.#context);
    if (sameIdentity(identity, owner.identity)) return this.#inVersion(owner.object, ref);
    const seen = view.find(identity, ref.apiVersion);
    if (seen.state === "unknown") this.unknown.push(seen);
    else this.observed.push(...observe(identity, seen.state === "present" ? [seen.object] : [], view));
    return seen.state === "present" ? this.#inVersion(seen.object, ref) : undefined;
  }

  #inVersion(object: ApiObject, { apiVersion }: Pick<Ref, "apiVersion">): ApiObject | undefined {
    const seen = this.#context.view.inVersion(object, apiVersion);
    if (seen.state === "unknown") this.unknown.push(seen);
    return seen.state === "present" ? seen.object : undefined;
  }

  #list(selection: Selection): readonly ApiObject[] {
    const { objects, unknown, ...place } = select(selection, this.#context);
    const found = sortedBy(objects, (object) => keyOf(identityOf(object)));
    if (unknown !== undefined) this.unknown.push(unknown);
    else this.observed.push(...observe({ ...place, matchLabels: selection.matchLabels }, found, this.#context.view));
    return found.flatMap((object) => this.#inVersion(object, selection) ?? []);
  }

  #readiness(ref: Ref): Readiness {
    const identity = resolveRef(ref, this.#context);
    const hasRun = this.#context.owner.records.completed.some(([key]) => key === keyOf(identity));
    const object = hasRun && hasLeftTheSet(identity, this.#context) ? undefined : this.#get(ref);
    const readiness =
      this.assumed.changing.get(identity) ??
      (hasRun && (object === undefined || isTerminating(object)) ? COMPLETED_BEFORE : undefined) ??
      (object && this.#orStop(judgeReadiness(object, this.#context)));
    if (readiness?.state === "current") this.foundReady.push(identity);
    else if (readiness === undefined) this.foundMissing = true;
    else this.foundUnready = true;
    return readiness ?? { state: "not-found", message: "it does not exist" };
  }

  #passed(time: number): boolean {
    const { now = this.#lacks("now", "`passed` and `everyMs` need the time", "Pass `now`.") } = this.#context;
    if (time > now) this.times.push(time);
    return time <= now;
  }

  #newValue(asked: Generated, secret: Identity): Value {
    const cause = `${describe(secret)} needs a new value for ${asked.key}, and \`plan\` makes no random bytes itself`;
    // While something is unknown, no value is used.
    const entropy =
      this.assumed.entropy ??
      (this.unknown.length > 0
        ? "unused"
        : this.#lacks("entropy", cause, "Pass `entropy`, such as 32 bytes from crypto.getRandomValues."));
    return newValue(asked, secret, entropy, this.#context.owner.setId);
  }

  #argument<T>(codec: t.Type<T>, value: unknown, method: string): T {
    return this.#orStop(decode(codec, value, `derive: live.${method}`));
  }

  #lacks(field: string, cause: string, remedy: string): never {
    return this.#orStop<never>(left([{ code: "invalid", at: ["options"], field, cause, remedy }]));
  }

  #orStop<T>(checked: Checked<T>): T {
    if (!isLeft(checked)) return checked.right;
    this.errors.push(...checked.left);
    throw new Error(checked.left[0].cause);
  }
}
