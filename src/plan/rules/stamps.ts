// Keeps a version of some objects on a workload, in the same plan that writes them.
import { ignoredPaths, withLiveIgnored } from "../../diff/ignore.js";
import type { Stamp } from "../../model/desired.js";
import { CREATE_ONLY, shortHash } from "../../model/format.js";
import { NONE, canonical, type JsonObject, type Path } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { describe, keyOf, sameIdentity, type Identity } from "../../model/ref.js";
import type { Binding } from "../../model/step.js";
import { choice } from "../choices.js";
import { resolveRef } from "../links/declared.js";
import { MENTIONED, USED, type Bond, type Link } from "../links/link.js";
import { podTemplatePath } from "../links/pods.js";
import type { Filling } from "../members/body.js";
import type { Member } from "../members/member.js";
import { addressOf } from "../moves.js";
import { unknownProblem } from "../problems.js";
import type { Unknown } from "../../snapshot/view.js";
import type { Surroundings } from "../surroundings.js";

interface Source extends Identity {
  readonly apiVersion: string;
}

interface Placed {
  readonly sources: readonly Source[];
  readonly value: NonNullable<Stamp["value"]>;
  readonly paths: readonly Path[];
}

const ABSENT = "absent";

export class Stamps {
  readonly #around: Surroundings;
  readonly #byTarget = new Map<Member, Placed[]>();

  constructor(around: Surroundings) {
    this.#around = around;
    // A terminating owner wants no objects, so its stamps have nowhere to go.
    if (isTerminating(around.context.owner.object)) return;
    around.context.desired.stamps?.forEach((stamp, index) => this.#place(stamp, `stamps[${index}]`));
  }

  /** A workload follows its sources. One that its pod marks optional may be absent. */
  withSources(member: Member, links: readonly Link[]): readonly Link[] {
    const stamps = this.#byTarget.get(member);
    if (stamps === undefined) return links;
    const toSource = (source: Source, value: Placed["value"]): Link => {
      const optional = links.some((link) => link.bond === MENTIONED && sameIdentity(link, source));
      const bond: Bond = {
        strength: value === "content" ? USED.strength : "hard",
        whenAbsent: optional ? "ignore" : "report",
      };
      return { ...source, bond };
    };
    return [...links, ...stamps.flatMap(({ sources, value }) => sources.map((source) => toSource(source, value)))];
  }

  fillings(member: Member): readonly Filling[] | Problem {
    const stamps = this.#byTarget.get(member);
    if (stamps === undefined) return NONE;
    const fillings: Filling[] = [];
    for (const { sources, value, paths } of stamps) {
      const unknown = sources.map((source) => this.#unknown(source)).find((each) => each !== undefined);
      if (unknown !== undefined) return unknownProblem(addressOf(member, member.type).target, unknown);
      const parts =
        value === "content"
          ? [this.#contentHash(sources)]
          : sources.flatMap((source) => [".", this.#version(source)]).slice(1);
      fillings.push(...paths.map((path) => ({ path, parts })));
    }
    return fillings;
  }

  /** Writing a source while its workload is held would leave the two out of step. */
  tieSources(): void {
    const { context, draft } = this.#around;
    for (const [member, stamps] of this.#byTarget) {
      const task = draft.writes.get(member);
      if (
        task === undefined ||
        (context.policy.whenMissing !== "hold" && context.view.knowledge.store.get(member) === undefined)
      )
        continue;
      for (const source of stamps.flatMap(({ sources }) => sources)) draft.writes.get(source)?.ties.push(task);
    }
  }

  #place({ from, to, key, value = "content", at = ["podAnnotation"] }: Stamp, where: string): void {
    const { context, wanted } = this.#around;
    const fail = (field: string, cause: string, remedy: string): void => {
      context.errors.push({ code: "invalid", at: [where], object: describe(to), field, cause, remedy });
    };
    const member = wanted.byIdentity.get(resolveRef(to, context.namespace, context));
    if (member === undefined)
      return fail("to", "it is not among the objects", "Add it to `objects`, or remove the stamp.");
    const pod = podTemplatePath(member.manifest, member);
    if (pod === undefined && at.some((place) => place !== "annotation"))
      return fail("at", "it has no pod template", 'Use `at: ["annotation"]`.');

    const paths = [...new Set(at)]
      .toSorted()
      .map((place) => [
        ...(place === "annotation" ? [] : (pod ?? [])),
        "metadata",
        place === "podLabel" ? "labels" : "annotations",
        key,
      ]);
    const earlier = this.#byTarget.get(member) ?? [];
    if (
      earlier.some((stamp) => stamp.paths.some((path) => paths.some((other) => canonical(other) === canonical(path))))
    ) {
      return fail(
        "key",
        "an earlier stamp sets the same key there",
        "Use another key, or list all the sources in one stamp.",
      );
    }
    const sources = new Map(
      from
        .map((ref) => ({ ...resolveRef(ref, context.namespace, context), apiVersion: ref.apiVersion }))
        .map((source) => [keyOf(source), source]),
    );
    if (value === "resourceVersion" && sources.has(context.owner.key)) {
      return fail("from", "the owner's resourceVersion moves with kubeplan's own writes", 'Use `value: "content"`.');
    }
    const ordered = [...sources.keys()].toSorted().flatMap((each) => sources.get(each) ?? []);
    const all = [...earlier, { sources: ordered, value, paths }];
    this.#byTarget.set(
      member,
      all.toSorted((left, right) => (canonical(left.paths) < canonical(right.paths) ? -1 : 1)),
    );
  }

  #unknown(source: Source): Unknown | undefined {
    const { context, wanted } = this.#around;
    const seen = wanted.byIdentity.has(source) ? undefined : context.view.find(source, source.apiVersion);
    return seen?.state === "unknown" ? seen : undefined;
  }

  #live(source: Source): ApiObject | undefined {
    const { context, draft } = this.#around;
    return draft.isRemoved(source) ? undefined : context.view.knowledge.store.get(source);
  }

  #version(source: Source): Binding["parts"][number] {
    const last = this.#around.draft.writes.get(source)?.moves.at(-1);
    return last === undefined
      ? (this.#live(source)?.metadata.resourceVersion ?? ABSENT)
      : { step: last.id, field: "resourceVersion" };
  }

  /** What the source will hold, as far as we decide that. */
  #content(source: Source): ApiObject | undefined {
    const { context, wanted } = this.#around;
    if (sameIdentity(source, context.owner.identity)) return context.owner.object;
    const [member, live] = [wanted.byIdentity.get(source), this.#live(source)];
    if (member === undefined || live === undefined) return member?.manifest ?? live;
    const { manifest, type } = member;
    return choice(manifest, CREATE_ONLY)
      ? live
      : withLiveIgnored(manifest, ignoredPaths(manifest), live, {}, type.schema);
  }

  /** Salted with the set and the sources' names, so that equal Secrets elsewhere do not show as equal. */
  #contentHash(sources: readonly Source[]): string {
    const { context } = this.#around;
    const contents = sources.map((source) => {
      const object = this.#content(source);
      return [keyOf(source), object === undefined ? ABSENT : contentOf(object)];
    });
    return shortHash(canonical([context.owner.setId, contents]));
  }
}

/** A Secret's `type` is defaulted and `immutable` is a setting, so neither is content. */
function contentOf(object: ApiObject): JsonObject {
  if (object.apiVersion === "v1" && (object.kind === "Secret" || object.kind === "ConfigMap")) {
    return { data: object.data ?? {}, binaryData: object.binaryData ?? {} };
  }
  return { ...object, apiVersion: undefined, kind: undefined, metadata: undefined, status: undefined };
}
