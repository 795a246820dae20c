import type { Seen } from "../../model/desired.js";
import { compareText } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import type { Readiness, Unready } from "../../model/readiness.js";
import { keyOf, type Identity } from "../../model/ref.js";
import { calling } from "../context.js";
import { resolveRef } from "../links/declared.js";
import { addressOf } from "../moves.js";
import { readinessOf } from "../readiness/index.js";
import type { Surroundings } from "../surroundings.js";

/** The world as a status sees it. The status is written last, so an object that this plan writes is judged as written. */
export function seenBy(
  blocked: readonly Problem[],
  notes: readonly Problem[],
  { context, wanted, draft }: Surroundings,
): Seen {
  const { view, owner, options } = context;
  const judge = (object: ApiObject): Readiness =>
    calling(context.errors, "options.readiness", object, () => readinessOf(object, options.readiness)) ?? {
      state: "unknown",
      message: "its rule threw",
    };

  const readiness = (identity: Identity, apiVersion: string): Readiness => {
    const writing = draft.writes.get(identity);
    if (writing?.goesAhead && writing.expected !== undefined) return judge(writing.expected());
    const seen = view.find(identity, apiVersion);
    if (seen.state === "unknown") return { state: "unknown", message: "it could not be read" };
    if (seen.state === "absent" || draft.removals.get(identity)?.goesAhead)
      return { state: "not-found", message: "it does not exist" };
    return writing === undefined ? judge(seen.object) : { state: "in-progress", message: "its update is held" };
  };

  let unready: readonly Unready[] | undefined;
  const findUnready = (): Unready[] =>
    wanted.all
      .flatMap((member) => {
        const verdict = member === wanted.fragment ? undefined : readiness(member, member.type.apiVersion);
        return verdict === undefined || verdict.state === "current" ? [] : [{ member, verdict, key: keyOf(member) }];
      })
      .toSorted((left, right) => compareText(left.key, right.key))
      .map(({ member, verdict }) => ({ target: addressOf(member, member.type).target, ...verdict }));

  return {
    owner: owner.object,
    blocked,
    notes,
    get: (ref) => {
      const seen = view.find(resolveRef(ref, context.namespace, context), ref.apiVersion);
      return seen.state === "present" ? seen.object : undefined;
    },
    readiness: (ref) => readiness(resolveRef(ref, context.namespace, context), ref.apiVersion),
    get unready(): readonly Unready[] {
      return (unready ??= findUnready());
    },
  };
}
