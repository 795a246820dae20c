// Small rules that read whatever a rule can, and put all that they have read into their result.
import { right } from "fp-ts/lib/Either.js";
import fc from "fast-check";
import { PHASES, type Phase } from "../../../src/plan/phases.js";
import { targetOf } from "../../../src/plan/input/member.js";
import { cacheable, type Facts } from "../../../src/plan/rules/facts.js";
import { remember } from "../../../src/plan/tasks/recording.js";
import { result, type Result } from "../../../src/plan/tasks/result.js";
import { addressOf, waitStep } from "../../../src/plan/tasks/steps.js";
import { newTask } from "../../../src/plan/tasks/task.js";
import { IDENTITIES } from "./world.js";

type Target = (typeof IDENTITIES)[number];

const version = (object: any): string => object && `${object.metadata.name}@${object.metadata.resourceVersion}`;
const versions = (objects: readonly any[]) => objects.map(version).toSorted();
const ids = (tasks: readonly any[]) => tasks.map(({ id }): string => id).toSorted();
const storedOf = ({ stored }: any) => stored && { version: version(stored) };
const cachedStoredOf = cacheable(storedOf.bind(undefined));
const SHARED = { isThere: true };
const sharedOrEqual = cacheable((_, { view }) => (view.held(IDENTITIES[6]!) ? { ...SHARED } : SHARED));

/** One entry for each way in which a rule can learn something. */
export const READS: Record<string, (facts: Facts, target: Target, member: any) => unknown> = {
  "own object": (_, __, member) => [version(member?.stored), member?.atRest],
  "own task": ({ writes }, _, member) => member && writes.has(member),
  held: ({ view }, target) => version(view.held(target)),
  find: ({ view }, target) => view.find(target).state,
  select: ({ view }, target) => versions(view.select(target, "default", { tier: "x" })),
  unlisted: ({ view }, target) => view.unlisted(target, undefined, "default", {})?.failure,
  labelled: ({ view, owner }) => versions(view.labelled(owner.setId)),
  "count labelled": ({ view, owner }) => view.countLabelled(owner.setId),
  "managed fields": ({ view, owner }) => [...view.kindsWithManagedFields(owner.setId)].toSorted(),
  defined: ({ view }) => view.catalog.versions({ group: "x.test", kind: "Widget" }).length,
  served: ({ view }) => view.kind({ group: "x.test", kind: "Widget" }).state,
  observed: ({ view }) => view.catalog.observed({ group: "x.test", kind: "Widget" })?.apiVersion,
  verbatim: ({ view }) => view.verbatim,
  "dry run": ({ view }) => view.dryRun(DRY_RUN)?._tag,
  member: ({ wanted }, target) => version(wanted.get(target)?.stored),
  "members of a kind": ({ wanted }, target) => wanted.ofKind(target).map(storedOf),
  "all members": ({ wanted }) => wanted.values().map(storedOf),
  "each member": ({ eachMember }) => eachMember(cachedStoredOf),
  "each member, through a closure": ({ eachMember, view }, target) =>
    eachMember(() => storedOf({ stored: view.held(target) })),
  "each member, with shared values": ({ eachMember }) => eachMember(sharedOrEqual).length,
  unanswered: ({ view }) => view.unanswered.length,
  unwanted: ({ unwanted }) => versions(unwanted(["ConfigMap", "Secret"])),
  write: ({ writes }, target) => writes.get(target)?.steps.map(({ reason }) => reason),
  writes: ({ writes }) => ids(writes.values()),
  "writes of a kind": ({ writes }, target) => ids(writes.ofKind(target)),
  delete: ({ deletes }, target) => deletes.has(target),
  written: ({ written }) => ids(written),
  removals: ({ removals }) => ids(removals),
  earlier: ({ earlier }) => [earlier.notes.length, earlier.tasks.length],
  finished: ({ finished }) => [...finished],
  scopes: ({ scopes }) => scopes.filter(({ unknown }) => unknown).length,
  derived: ({ derived }) => derived.observed.flatMap(({ found }) => versions(found)),
  owner: ({ owner }) => version(owner.object),
  records: ({ owner }) => owner.records.kinds,
  now: ({ now }) => now,
  failures: ({ failures }) => failures.size,
  sent: ({ sent }) => sent.size,
};

export const DRY_RUN = {
  verb: "patch",
  resource: "configmaps",
  body: { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "x", namespace: "default" } },
  resourceVersion: "",
} as const;

export const ruleSpecs = fc.record({
  shape: fc.constantFrom("member", "member", "set"),
  phase: fc.nat(PHASES.length - 1),
  /** The member that a member rule speaks of, or else all. */
  only: fc.option(fc.nat(4)),
  reads: fc.array(fc.tuple(fc.constantFrom(...Object.keys(READS)), fc.constantFrom(...IDENTITIES)), {
    minLength: 1,
    maxLength: 2,
  }),
  says: fc.constantFrom("note", "note", "note", "note", "note", "record", "task"),
});

export type RuleSpec = typeof ruleSpecs extends fc.Arbitrary<infer T> ? T : never;

function resultOf({ reads, says }: RuleSpec, facts: Facts, member?: any): Result {
  const cause = JSON.stringify(reads.map(([how, target]) => READS[how]!(facts, target, member)));
  const target = member ? targetOf(member) : facts.owner.target;
  if (says === "record") return result({ records: [remember({ finalized: [cause] })] });
  if (says === "note" || cause.length % 2 === 0)
    return result({ notes: [{ code: "kept", target, cause, remedy: "" }] });
  const address = addressOf(member ?? facts.owner.identity, member?.type ?? facts.owner.kind);
  return result({ tasks: [newTask("contribute", address, right([waitStep(address, "ready", cause)]))] });
}

/** kubeplan's own phases, with these rules among them. */
export function phasesWith(specs: readonly RuleSpec[]): Phase[] {
  return PHASES.map(({ writer, members = [], set = [] }, index) => {
    const here = (shape: string) => specs.filter((spec) => spec.phase === index && spec.shape === shape);
    const forMembers = here("member").map(
      (spec) => (member: any, facts: Facts) =>
        (spec.only ?? member.index) === member.index ? resultOf(spec, facts, member) : result(),
    );
    return {
      writer,
      members: [...members, ...forMembers],
      set: [...set, ...here("set").map((spec) => (facts: Facts) => resultOf(spec, facts))],
    };
  });
}
