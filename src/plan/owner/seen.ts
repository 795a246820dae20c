import { isRight } from "fp-ts/lib/Either.js";
import { errorsOf, type InputError } from "../../model/decode/input-error.js";
import type { Seen } from "../../model/desired.js";
import { NONE } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { sortedBy } from "../../model/order.js";
import type { Problem } from "../../model/problem.js";
import type { Readiness, Unready } from "../../model/readiness.js";
import { identityOfRef, keyOf, type Identity } from "../../model/ref.js";
import { judgeReadiness } from "../input/callbacks.js";
import { targetOf } from "../input/member.js";
import { resolveRef } from "../input/refs.js";
import { COMPLETED_BEFORE } from "../readiness/verdicts.js";
import type { Resolution } from "../resolve/resolve.js";
import type { Facts } from "../rules/facts.js";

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
 * `errors` gives those of the readiness rules that have thrown so far.
 */
export function seenBy(
  blocked: readonly Problem[],
  notes: readonly Problem[],
  facts: Facts,
  { goesAhead }: Resolution,
): { readonly seen: Seen; readonly errors: () => readonly InputError[] } {
  const { view, owner, wanted, writes, deletes } = facts;
  const errors: InputError[] = [];
  const judge = (object: ApiObject): Readiness => {
    const judged = judgeReadiness(object, facts);
    errors.push(...errorsOf(judged));
    return isRight(judged) ? judged.right : { state: "unknown", message: "its rule threw" };
  };

  const readiness = (identity: Identity, apiVersion: string): Readiness => {
    if (facts.completed.size > 0 && facts.completed.has(keyOf(identity))) return COMPLETED_BEFORE;
    const [writing, deleting] = [writes.get(identity), deletes.get(identity)];
    if (writing?.expected !== undefined && goesAhead(writing)) return judge(writing.expected());
    const found = view.find(identity, apiVersion);
    if (found.state === "unknown") return { state: "unknown", message: "it could not be read" };
    if (found.state === "absent" || (deleting !== undefined && goesAhead(deleting)))
      return { state: "not-found", message: "it does not exist" };
    return writing === undefined ? judge(found.object) : { state: "in-progress", message: "its update is held" };
  };

  let unready: readonly Unready[] | undefined;
  const findUnready = (): Unready[] => {
    const all = wanted.all.flatMap((member) => {
      const verdict = member.isOwner ? undefined : readiness(member, member.type.apiVersion);
      return verdict === undefined || verdict.state === "current" ? NONE : { target: targetOf(member), ...verdict };
    });
    return sortedBy(all, ({ target }) => keyOf(identityOfRef(target)));
  };

  const seen: Omit<Seen, "unready"> & Lazy = {
    owner: owner.object,
    blocked,
    notes,
    get: (ref) => {
      const found = view.find(resolveRef(ref, facts), ref.apiVersion);
      return found.state === "present" ? found.object : undefined;
    },
    readiness: (ref) => readiness(resolveRef(ref, facts), ref.apiVersion),
    [FIND_UNREADY]: () => (unready ??= findUnready()),
  };
  return { seen: Object.defineProperty(seen, "unready", UNREADY) as Seen & Lazy, errors: () => errors };
}
