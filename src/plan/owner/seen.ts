import { isRight, right } from "fp-ts/lib/Either.js";
import { constFalse } from "fp-ts/lib/function.js";
import { decode, errorsOf, orThrow, type Checked, type InputError } from "../../model/decode/input-error.js";
import { ListCodec, type Seen } from "../../model/desired.js";
import { IdentityMap } from "../../model/identity-map.js";
import { NONE } from "../../model/json/json.js";
import { isSecret, type ApiObject } from "../../model/object.js";
import { sortedBy } from "../../model/order.js";
import type { Problem } from "../../model/problem.js";
import type { Readiness, Unready } from "../../model/readiness.js";
import { identityOf, identityOfRef, keyOf, makeRef, type Identity, type Ref } from "../../model/ref.js";
import type { Unknown } from "../../snapshot/view.js";
import { asSecret } from "../derive/provenance.js";
import { judgeReadiness } from "../input/callbacks.js";
import { callsSecretOf, checkCall, resultIn } from "../input/calls.js";
import { targetOf, type Member } from "../input/member.js";
import { resolveRef, select } from "../input/refs.js";
import { COMPLETED_BEFORE } from "../readiness/verdicts.js";
import type { Resolution } from "../resolve/resolve.js";
import { cacheable, hasFinished, type Facts } from "../rules/facts.js";
import type { Fates } from "../tasks/recording.js";
import { maskedText } from "./masks.js";

const FIND_UNREADY = Symbol("find unready");
type Lazy = { readonly [FIND_UNREADY]: () => readonly Unready[] };

/** One getter for all plans. V8 would keep a plan's own getter, and so the whole plan, until a full collection. */
const UNREADY: PropertyDescriptor & ThisType<Lazy> = {
  enumerable: true,
  configurable: true,
  get(): readonly Unready[] {
    return this[FIND_UNREADY]();
  },
};

/**
 * The world as a status sees it. The status is written last, so an object that this plan writes is judged as written.
 * `errors` gives those of the readiness rules that have thrown so far, `failedReads` what it was asked in vain, and
 * `secrets` those that it has handed out.
 */
export function seenBy(
  blocked: readonly Problem[],
  notes: readonly Problem[],
  facts: Facts,
  { goesAhead }: Resolution,
): {
  readonly seen: Seen;
  readonly errors: () => readonly InputError[];
  readonly failedReads: readonly Unknown[];
  readonly secrets: readonly ApiObject[];
} {
  const { owner, view, written } = facts;
  const errors: InputError[] = [];
  const failedReads: Unknown[] = [];
  const secrets: ApiObject[] = [];
  const handOut = <T extends ApiObject | undefined>(object: T): T => {
    if (object !== undefined && isSecret(object)) secrets.push(object);
    return object;
  };
  const find = (identity: Identity, apiVersion: string): ApiObject | undefined => {
    const found = view.find(identity, apiVersion);
    if (found.state === "unknown" && found.failure) failedReads.push(found);
    return found.state === "present" ? found.object : undefined;
  };
  const noted = (judged: Checked<Readiness>): Readiness => {
    errors.push(...errorsOf(judged));
    return isRight(judged) ? judged.right : { state: "unknown", message: "its rule threw" };
  };
  const ofRules = IdentityMap.of(
    sortedBy(facts.earlier.unready, ({ message }) => message),
    ({ target }) => identityOfRef(target),
  );
  let unready: readonly Unready[] | undefined;
  const findUnready = (): Unready[] => {
    const all = [
      ...facts.eachMember(unreadyWithoutWrite),
      ...written.flatMap(({ member }) => unlessReady(member, facts, goesAhead) ?? NONE),
    ];
    const judged = all.map(({ target, judged: each }) => ({ target, ...noted(each) }));
    const distinct = IdentityMap.of([...judged, ...ofRules.values()], ({ target }) => identityOfRef(target));
    const masked = distinct
      .values()
      .map((each) => ({ ...each, message: maskedText(each.message, each.target, facts) }));
    return sortedBy(masked, ({ target }) => keyOf(identityOfRef(target)));
  };
  const readiness = (identity: Identity, apiVersion: string): Readiness => {
    const { state, message } = ofRules.get(identity) ?? noted(readinessAfter(identity, apiVersion, facts, goesAhead));
    return {
      state,
      message: maskedText(message, makeRef(apiVersion, identity.kind, identity.namespace, identity.name), facts),
    };
  };
  const seen: Omit<Seen, "unready"> & Lazy = {
    owner: owner.object,
    blocked,
    notes,
    get: (ref) => handOut(find(resolveRef(ref, facts), ref.apiVersion)),
    list: (selection) => {
      const { objects, unknown } = select(orThrow("seen.list", decode(ListCodec, selection, "selection")), facts);
      if (unknown?.failure) failedReads.push(unknown);
      return sortedBy(objects.map(handOut), (object) => keyOf(identityOf(object))) as never;
    },
    result: (call) => {
      const secret = find(callsSecretOf(facts), "v1");
      const result = resultIn(secret, orThrow("seen.result", checkCall(call, "call")), facts);
      secrets.push(...asSecret(new Map([["", result]])));
      return result as never;
    },
    readiness: (ref) => readiness(resolveRef(ref, facts), ref.apiVersion),
    [FIND_UNREADY]: () => (unready ??= findUnready()),
  };
  return {
    seen: Object.defineProperty(seen, "unready", UNREADY) as Seen & Lazy,
    errors: () => errors,
    failedReads,
    secrets,
  };
}

interface Judged {
  readonly target: Ref;
  readonly judged: Checked<Readiness>;
}

/** Without a task, a member's readiness does not depend on what goes ahead. */
const unreadyWithoutWrite = cacheable((member, facts) =>
  facts.writes.has(member) ? undefined : unlessReady(member, facts, constFalse),
);

function unlessReady(member: Member, facts: Facts, goesAhead: Fates["goesAhead"]): Judged | undefined {
  if (member.isOwner) return undefined;
  const judged = readinessAfter(member, member.type.apiVersion, facts, goesAhead);
  return isRight(judged) && judged.right.state === "current" ? undefined : { target: targetOf(member), judged };
}

function readinessAfter(
  identity: Identity,
  apiVersion: string,
  facts: Facts,
  goesAhead: Fates["goesAhead"],
): Checked<Readiness> {
  if (hasFinished(identity, facts)) return right(COMPLETED_BEFORE);
  const [writing, deleting] = [facts.writes.get(identity), facts.deletes.get(identity)];
  if (writing?.expected !== undefined && goesAhead(writing)) return judgeReadiness(writing.expected(), facts);
  const found = facts.view.find(identity, apiVersion);
  if (found.state === "unknown") return right({ state: "unknown", message: "it could not be read" });
  if (found.state === "absent" || (deleting !== undefined && goesAhead(deleting)))
    return right({ state: "not-found", message: "it does not exist" });
  return writing === undefined
    ? judgeReadiness(found.object, facts)
    : right({ state: "in-progress", message: "its update is held" });
}
