// The `Live` that `derive` is given. Like the view behind it, it records each question.
import { isLeft, left } from "fp-ts/lib/Either.js";
import type * as t from "io-ts";
import { textFromBase64 } from "../../model/base64.js";
import { ApiVersion, KindName, Namespace, open, RefCodec, Selector } from "../../model/decode/codecs.js";
import { decode, type Checked, type InputError } from "../../model/decode/input-error.js";
import { Instant, type Selection } from "../../model/desired.js";
import type { ReadonlyIdentityMap } from "../../model/identity-map.js";
import type { Generated, Live } from "../../model/live.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import { sortedBy } from "../../model/order.js";
import type { Readiness } from "../../model/readiness.js";
import { describe, identityOf, keyOf, sameIdentity, type Identity, type Ref } from "../../model/ref.js";
import type { Unknown } from "../../snapshot/view.js";
import { judgeReadiness } from "../input/callbacks.js";
import type { Context } from "../input/context.js";
import { hasLeftTheSet, resolveRef, select } from "../input/refs.js";
import { COMPLETED_BEFORE } from "../readiness/verdicts.js";
import { observe, type Observation } from "../tasks/observation.js";
import { GeneratedCodec, newValue, storedValue, type Value } from "./generated.js";

const SelectionCodec = open(
  { apiVersion: ApiVersion, kind: KindName, matchLabels: Selector },
  { namespace: Namespace },
);

export class Questions {
  readonly observed: Observation[] = [];
  readonly unknown: Unknown[] = [];
  readonly foundReady: Identity[] = [];
  readonly times: number[] = [];
  /** By the key of the Secret, and the key in it. */
  readonly values = new Map<string, Value>();
  /** They are kept here, because the function may catch what is thrown at it. */
  readonly errors: InputError[] = [];
  readonly live: Live;
  readonly #context: Context;
  readonly #entropy: Uint8Array | string | undefined;
  readonly #changing: ReadonlyIdentityMap<Readiness>;

  /** `changing` is the readiness of the objects that the plan writes or holds. */
  constructor(context: Context, entropy: Uint8Array | string | undefined, changing: ReadonlyIdentityMap<Readiness>) {
    this.#context = context;
    this.#entropy = entropy;
    this.#changing = changing;
    this.live = {
      owner: context.owner.object,
      get: (ref) => this.#get(this.#argument(RefCodec, ref, "get")) as never,
      list: (selection) => this.#list(this.#argument(SelectionCodec, selection, "list")) as never,
      readiness: (ref) => this.#readiness(this.#argument(RefCodec, ref, "readiness")),
      passed: (time) => this.#passed(new Date(this.#argument(Instant, time, "passed")).getTime()),
      generated: (value) => this.#generated(this.#argument(GeneratedCodec, value, "generated")),
    };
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
      this.#changing.get(identity) ??
      (hasRun && (object === undefined || isTerminating(object)) ? COMPLETED_BEFORE : undefined) ??
      (object && this.#orStop(judgeReadiness(object, this.#context)));
    if (readiness?.state === "current") this.foundReady.push(identity);
    return readiness ?? { state: "not-found", message: "it does not exist" };
  }

  #passed(time: number): boolean {
    const { now = this.#lacks("now", "`passed` needs the time", "Pass `now`.") } = this.#context;
    if (time > now) this.times.push(time);
    return time <= now;
  }

  #generated(asked: Generated): string {
    const ref = { apiVersion: "v1", kind: "Secret", namespace: asked.namespace, name: asked.secret };
    const secret = resolveRef(ref, this.#context);
    const id = `${keyOf(secret)} ${asked.key}`;
    const value = this.values.get(id) ?? storedValue(asked, secret, this.#get(ref)) ?? this.#newValue(asked, secret);
    if (asked.rotate && asked.rotate !== value.rotate) {
      const cause = `an earlier call for the key ${asked.key} has another \`rotate\``;
      this.#orStop(
        left([
          {
            code: "conflict",
            at: ["derive"],
            object: describe(secret),
            cause,
            remedy: "Ask once, and use the value twice.",
          },
        ]),
      );
    }
    // If any caller says that the value opens data, it is kept.
    this.values.set(id, { ...value, keep: value.keep || asked.keep !== false });
    return textFromBase64(value.encoded);
  }

  #newValue(asked: Generated, secret: Identity): Value {
    const cause = `${describe(secret)} needs a new value for ${asked.key}, and \`plan\` makes no random bytes itself`;
    // While something is unknown, no value is used.
    const entropy =
      this.#entropy ??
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
