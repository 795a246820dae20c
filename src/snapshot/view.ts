import { canonical } from "../model/json/json.js";
import { CRD } from "../model/kinds/custom.js";
import type { Kind } from "../model/kinds/kind.js";
import { hasLabels, type ApiObject, type Labels } from "../model/object.js";
import { groupBy, sortedBy } from "../model/order.js";
import type { Read } from "../model/problem.js";
import {
  formatGroupKind,
  identityOf,
  refOf,
  versionOf,
  type GroupKind,
  type Identity,
  type Scope,
} from "../model/ref.js";
import { keepShapeOf } from "../model/shapes.js";
import { Catalog } from "./catalog.js";
import { questionOf, type Coverage, type FailedRead, type Question } from "./coverage.js";
import { dryRunKey, type DryRun, type DryRunAnswer } from "./dry-runs.js";
import { indexProbe, knowledgeProbe, labelledProbe, listProbe, type Recorder } from "./recorder.js";
import { compareVersions, nothingKnown, versionKey, type Knowledge } from "./snapshot.js";
import type { Store } from "./store.js";

/** A question that the snapshot cannot answer. With a `failure`, the read was tried. */
export interface Unknown {
  readonly state: "unknown";
  readonly read: Read;
  readonly failure?: Omit<FailedRead, "scope"> | undefined;
}

export type Asked = Question & { readonly apiVersion: string | undefined };

type Lookup<Found> = ({ readonly state: "present" } & Found) | { readonly state: "absent" } | Unknown;

const MOST_READ_BY_NAME = 2;

const ABSENT = { state: "absent" } as const;

/** The planner's only way into a snapshot. It collects each question that it could not answer. */
export class View {
  readonly catalog: Catalog;
  /** Whether the objects are exactly what the server sent, so that missing `managedFields` really are missing. */
  readonly verbatim: boolean;
  readonly #store: Store;
  readonly #recorder: Recorder | undefined;
  readonly #knowledge: Knowledge;
  readonly #definitions: readonly ApiObject[];
  readonly #unanswered = new Map<string, Read>();
  readonly #questions: Asked[] = [];
  readonly #untried: DryRun[] = [];
  readonly #byLabel = new Map<string, ReturnType<typeof byLabel> | undefined>();
  #kindsWithFields: ReadonlySet<string> | undefined;

  /** `definitions` are the wanted CRDs. The `recorder` is told of every read except of CRDs, discovery and `verbatim`. */
  constructor(knowledge: Knowledge, definitions: readonly ApiObject[] = [], recorder?: Recorder) {
    this.#store = knowledge.store;
    this.#recorder = recorder;
    this.#knowledge = knowledge;
    this.#definitions = definitions;
    this.catalog = new Catalog(knowledge, definitions, recorder);
    this.verbatim = knowledge.verbatim;
  }

  /** A view of the same snapshot whose open questions lead to no read. */
  aside(): View {
    return new View(this.#knowledge, this.#definitions, this.#recorder);
  }

  /** For questions that are worth one read and no watch. Outside a pass, they lead to no read either. */
  once<T>(ask: (view: View) => T): T {
    this.#recorder?.unrepeatable();
    if (!this.#knowledge.isInPass) return ask(this.aside());
    const asked = this.#questions.length;
    const answer = ask(this);
    this.#questions.length = asked;
    return answer;
  }

  /** The reads that would answer the questions so far. */
  get unanswered(): Read[] {
    this.#recorder?.unrepeatable();
    return sortedBy([...this.#unanswered], ([key]) => key).map(([, read]) => read);
  }

  /** The dry runs that would answer the questions so far. */
  get untried(): readonly DryRun[] {
    this.#recorder?.unrepeatable();
    return this.#untried;
  }

  /** Every question, answered or not. Kept only for a snapshot that has interests. */
  get questions(): readonly Asked[] {
    this.#recorder?.unrepeatable();
    return this.#questions;
  }

  /** Adds the questions of a call whose result is reused. */
  askAgain(questions: readonly Asked[]): void {
    for (const question of questions) this.#questions.push(question);
  }

  /** What the server would do with a write. Without an answer, the rule has to go by our own tables. */
  dryRun(question: DryRun): DryRunAnswer | undefined {
    const answer = this.triedBefore(question);
    if (answer === undefined && this.#knowledge.dryRuns !== undefined) {
      this.#recorder?.unrepeatable();
      this.#untried.push(question);
    }
    return answer;
  }

  /** Unlike `dryRun`, this asks for none. */
  triedBefore(question: Omit<DryRun, "resource">): DryRunAnswer | undefined {
    this.#recorder?.probe(knowledgeProbe("dryRuns"));
    const { dryRuns } = this.#knowledge;
    return dryRuns?.size ? dryRuns.get(dryRunKey(question)) : undefined;
  }

  /** A kind in one version, or in whichever the server prefers. `absent` means that the server does not serve it. */
  kind(groupKind: GroupKind, apiVersion?: string): Lookup<{ readonly kind: Kind }> {
    const { group, kind: name } = groupKind;
    const kind =
      apiVersion === undefined ? this.catalog.versions(groupKind)[0] : this.catalog.defined(apiVersion, name);
    if (kind !== undefined) return { state: "present", kind };
    if (this.catalog.wantedDefinition(groupKind) !== undefined) return ABSENT;

    const version = apiVersion && versionOf(apiVersion);
    const read: Read = { verb: "discover", group, ...(version && { version }), kind: name };
    const { discovered } = this.#knowledge;
    const asked = discovered.find((each) => each.group === group && each.kind === name && each.version === version);
    if (asked === undefined) this.#want(read);
    if (asked !== undefined && asked.failure === undefined) return ABSENT;
    const observed = this.catalog.versions(groupKind).length > 0 ? undefined : this.catalog.observed(groupKind);
    if (observed !== undefined)
      return { state: "present", kind: { ...observed, apiVersion: apiVersion ?? observed.apiVersion } };
    if (asked?.failure !== undefined)
      return { state: "unknown", read, failure: { forbidden: false, message: asked.failure } };
    return this.#coverage().isComplete ? ABSENT : { state: "unknown", read };
  }

  /** `apiVersion` is the version to read it in, if that matters. */
  find(identity: Identity, apiVersion?: string): Lookup<{ readonly object: ApiObject }> {
    const object = this.held(identity);
    this.#ask(identity, apiVersion);
    if (object !== undefined) return { state: "present", object };
    const { namespace, name } = identity;
    return this.#uncovered(identity, apiVersion, namespace ? { namespace, name } : { name }) ?? ABSENT;
  }

  /**
   * Like `find`, for a rule that only asks whether an object exists and whether it is terminating. The object may lack all
   * else, and `held` may not have it. With `shown` set to "stubs", the rule may also go by its uid and resourceVersion.
   */
  findPresence(
    identity: Identity,
    apiVersion?: string,
    shown: "stubs" | "presence" = "presence",
  ): Lookup<{ readonly object: ApiObject }> {
    const [stub] =
      (this.held(identity) === undefined && !this.#coverage().covers(identity) && this.#indexed(identity, shown)) || [];
    if (stub === undefined) return this.find(identity, apiVersion);
    this.#ask(identity, apiVersion);
    return { state: "present", object: stub };
  }

  /** Whether the snapshot is that of a controller, whose metadata watches can answer `findPresence`. */
  get followsMetadata(): boolean {
    this.#recorder?.probe(knowledgeProbe("index"));
    return this.#knowledge.index !== undefined;
  }

  /** An object of the snapshot in this API version, if the server has that version. Its fields can differ between them. */
  inVersion(
    object: ApiObject,
    apiVersion: string,
  ): Exclude<Lookup<{ readonly object: ApiObject }>, { state: "absent" }> {
    const identity = identityOf(object);
    if (
      object.apiVersion === apiVersion ||
      !this.catalog.served(identity).some((each) => each.apiVersion === apiVersion)
    )
      return { state: "present", object };
    this.#recorder?.probe(knowledgeProbe("otherVersions"));
    const other = this.#knowledge.otherVersions?.get(versionKey(identity, apiVersion));
    if (other !== undefined && compareVersions(other, object) >= 0) return { state: "present", object: other };
    const read: Read = { verb: "read", ...refOf(object), apiVersion };
    const failure = this.#coverage().failure(identity);
    if (failure === undefined) this.#want(read);
    return { state: "unknown", read, failure };
  }

  /** What the snapshot happens to hold. Unlike `find` it asks for no read, so `undefined` does not prove absence. */
  held(identity: Identity): ApiObject | undefined {
    this.#recorder?.object(identity);
    return this.#store.get(identity);
  }

  /** The objects that carry a set's label, rightly or not. `kind` narrows them to that kind, in any group. */
  labelled(setId: string, kind?: string): ApiObject[] {
    this.#recorder?.probe(labelledProbe(setId));
    return this.#store.labelled(setId, kind);
  }

  countLabelled(setId: string, kind?: string): number {
    this.#recorder?.probe(labelledProbe(setId));
    return this.#store.countLabelled(setId, kind);
  }

  /** The kinds of which some object with this label has `managedFields`. One view is asked about one set only. */
  kindsWithManagedFields(setId: string): ReadonlySet<string> {
    this.#recorder?.probe(labelledProbe(setId));
    return (this.#kindsWithFields ??= new Set(
      this.#store.labelled(setId).flatMap(({ kind, metadata }) => (metadata.managedFields?.length ? kind : [])),
    ));
  }

  /** Why the snapshot may lack some of the objects that carry these labels, if it may. */
  unlisted(
    groupKind: GroupKind,
    apiVersion: string | undefined,
    namespace: string,
    matchLabels: Labels,
  ): Unknown | undefined {
    const { group, kind } = groupKind;
    if (this.#knowledge.interests) this.#questions.push({ group, kind, namespace, name: "", matchLabels, apiVersion });
    return this.#uncovered(groupKind, apiVersion, namespace ? { namespace, matchLabels } : { matchLabels });
  }

  /** An empty `namespace` means all of them. */
  select(groupKind: GroupKind, namespace: string, matchLabels: Labels): ApiObject[] {
    this.#recorder?.probe(listProbe(groupKind, namespace));
    const [list, [label]] = [`${formatGroupKind(groupKind)}/${namespace}`, Object.entries(matchLabels)];
    const all = (): ApiObject[] => this.#store.ofKind(groupKind, namespace || undefined);
    if (label === undefined) return all();
    // From the second selection among the same objects on, an index keeps the cost linear.
    const index = this.#byLabel.has(list) ? (this.#byLabel.get(list) ?? byLabel(all())) : undefined;
    this.#byLabel.set(list, index);
    const candidates = index ? (index.get(label.join("=")) ?? []).map(({ object }) => object) : all();
    return candidates.filter(({ metadata }) => hasLabels(metadata.labels, matchLabels));
  }

  /** The version in which objects of a kind can be read now. A wanted CRD may not be there yet, or serve others. */
  readable(groupKind: GroupKind, apiVersion?: string): Lookup<{ readonly kind: Kind }> {
    const wanted = this.catalog.wantedDefinition(groupKind);
    if (wanted === undefined) {
      const exact = this.kind(groupKind, apiVersion);
      return exact.state === "absent" && apiVersion !== undefined ? this.kind(groupKind) : exact;
    }
    const crd = this.find({ ...CRD, namespace: "", name: wanted.metadata.name });
    if (crd.state === "absent" || (crd.state === "unknown" && crd.failure === undefined)) return crd;
    const served = crd.state === "present" ? this.catalog.served(groupKind) : this.catalog.versions(groupKind);
    const kind = served.find((each) => each.apiVersion === apiVersion) ?? served[0];
    return kind === undefined ? ABSENT : { state: "present", kind };
  }

  #uncovered(
    groupKind: GroupKind,
    apiVersion: string | undefined,
    rest: Omit<Scope, "apiVersion" | "kind">,
  ): Unknown | undefined {
    const coverage = this.#coverage();
    if (coverage.coversEverything) return undefined;
    const question = questionOf({ apiVersion: `${groupKind.group}/`, kind: groupKind.kind, ...rest });
    if (coverage.covers(question)) return undefined;
    const lacking = this.#indexed(question, "stubs")?.filter((stub) => !this.#isKnownAsOf(stub));
    if (lacking?.length === 0) return undefined;
    const readable = this.readable(groupKind, apiVersion);
    if (readable.state !== "present") return readable.state === "absent" ? undefined : readable;
    const read = { verb: "read", apiVersion: readable.kind.apiVersion, kind: groupKind.kind, ...rest } as const;
    const failure = coverage.failure(question);
    // When one of many selected objects has changed, it is enough to read that one.
    const byName =
      lacking && lacking.length <= MOST_READ_BY_NAME && lacking.every((stub) => !coverage.failure(identityOf(stub)));
    const reads = byName
      ? lacking.map((stub): Read => ({ verb: "read", ...refOf(stub), apiVersion: read.apiVersion }))
      : [read];
    if (failure === undefined) for (const each of reads) this.#want(each);
    return { state: "unknown", read, failure };
  }

  #indexed(question: Question, shown: "stubs" | "presence"): ApiObject[] | undefined {
    const { index } = this.#knowledge;
    this.#recorder?.probe(index ? indexProbe(question, shown) : knowledgeProbe("index"));
    return index?.answer(question);
  }

  /** Whether the snapshot has the object in this state or a later one, or has read that it is gone. */
  #isKnownAsOf(stub: ApiObject): boolean {
    const held = this.held(identityOf(stub));
    return (held !== undefined && compareVersions(held, stub) >= 0) || this.#coverage().covers(identityOf(stub));
  }

  #ask({ group, kind, namespace, name }: Identity, apiVersion: string | undefined): void {
    if (this.#knowledge.interests) this.#questions.push({ group, kind, namespace, name, apiVersion });
  }

  #coverage(): Coverage {
    this.#recorder?.probe(knowledgeProbe("coverage"));
    return this.#knowledge.coverage;
  }

  #want(read: Read): void {
    this.#recorder?.unrepeatable();
    this.#unanswered.set(canonical(read), read);
  }
}

function byLabel(objects: readonly ApiObject[]): ReadonlyMap<string, readonly { readonly object: ApiObject }[]> {
  const labelled = objects.flatMap((object) =>
    Object.entries(object.metadata.labels ?? {}).map((label) => ({ label: label.join("="), object })),
  );
  return groupBy(labelled, ({ label }) => label);
}

keepShapeOf(new View(nothingKnown()));
