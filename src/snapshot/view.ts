import { questionOf, type FailedRead } from "./coverage.js";
import { canonical, compareText } from "../model/json/json.js";
import { CRD } from "../model/kinds/custom.js";
import type { Kind } from "../model/kinds/kind.js";
import { hasLabels, type ApiObject, type Labels } from "../model/object.js";
import type { Read } from "../model/problem.js";
import { versionOf, type GroupKind, type Identity, type Scope } from "../model/ref.js";
import { nothingKnown, type Knowledge } from "./snapshot.js";
import { Catalog } from "./catalog.js";
import { keepShapeOf } from "../model/shapes.js";

/** A question that the snapshot cannot answer. With a `failure`, the read was tried. */
export interface Unknown {
  readonly state: "unknown";
  readonly read: Read;
  readonly failure?: Omit<FailedRead, "scope"> | undefined;
}

type Sighting = { readonly state: "present"; readonly object: ApiObject } | { readonly state: "absent" } | Unknown;
type KindSighting = { readonly state: "present"; readonly kind: Kind } | { readonly state: "absent" } | Unknown;

const ABSENT = { state: "absent" } as const;

/** The planner's only way into the snapshot. It notes each question that it could not answer as a read to make. */
export class View {
  readonly catalog: Catalog;
  readonly knowledge: Knowledge;
  readonly #reads = new Map<string, Read>();

  constructor(knowledge: Knowledge, catalog: Catalog) {
    this.knowledge = knowledge;
    this.catalog = catalog;
  }

  get reads(): Read[] {
    return [...this.#reads].toSorted(([left], [right]) => compareText(left, right)).map(([, read]) => read);
  }

  /** A kind in one version, or in whichever the server prefers. `absent` means that the server does not serve it. */
  kind(groupKind: GroupKind, apiVersion?: string): KindSighting {
    const { group, kind: name } = groupKind;
    const kind =
      apiVersion === undefined ? this.catalog.versions(groupKind)[0] : this.catalog.defined(apiVersion, name);
    if (kind !== undefined) return { state: "present", kind };
    if (this.catalog.wantedDefinition(groupKind) !== undefined) return ABSENT;

    const version = apiVersion && versionOf(apiVersion);
    const read: Read = { verb: "discover", group, ...(version && { version }), kind: name };
    const { discovered, coverage } = this.knowledge;
    const asked = discovered.find((each) => each.group === group && each.kind === name && each.version === version);
    if (asked === undefined) this.#want(read);
    if (asked !== undefined && asked.failure === undefined) return ABSENT;
    const observed = this.catalog.versions(groupKind).length > 0 ? undefined : this.catalog.observed(groupKind);
    if (observed !== undefined)
      return { state: "present", kind: { ...observed, apiVersion: apiVersion ?? observed.apiVersion } };
    if (asked?.failure !== undefined)
      return { state: "unknown", read, failure: { forbidden: false, message: asked.failure } };
    return coverage.isComplete ? ABSENT : { state: "unknown", read };
  }

  /** `apiVersion` is the version to read it in, if that matters. */
  find(identity: Identity, apiVersion?: string): Sighting {
    const object = this.knowledge.store.get(identity);
    if (object !== undefined) return { state: "present", object };
    const { namespace, name } = identity;
    return this.#settle(identity, apiVersion, { ...(namespace && { namespace }), name }) ?? ABSENT;
  }

  /** Why the snapshot may lack some of the objects that carry these labels, if it may. */
  gap(
    groupKind: GroupKind,
    apiVersion: string | undefined,
    namespace: string,
    matchLabels: Labels,
  ): Unknown | undefined {
    return this.#settle(groupKind, apiVersion, { ...(namespace && { namespace }), matchLabels });
  }

  /** An empty `namespace` means all of them. */
  select(groupKind: GroupKind, namespace: string, matchLabels: Labels): ApiObject[] {
    return this.knowledge.store
      .ofKind(groupKind, namespace || undefined)
      .filter(({ metadata }) => hasLabels(metadata.labels, matchLabels));
  }

  /** The version in which objects of a kind can be read now. A wanted CRD may not be there yet, or serve others. */
  readable(groupKind: GroupKind, apiVersion?: string): KindSighting {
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

  #settle(
    groupKind: GroupKind,
    apiVersion: string | undefined,
    rest: Omit<Scope, "apiVersion" | "kind">,
  ): Unknown | undefined {
    const { coverage } = this.knowledge;
    if (coverage.coversEverything) return undefined;
    const question = questionOf({ apiVersion: `${groupKind.group}/`, kind: groupKind.kind, ...rest });
    if (coverage.covers(question)) return undefined;
    const readable = this.readable(groupKind, apiVersion);
    if (readable.state !== "present") return readable.state === "absent" ? undefined : readable;
    const read: Read = { verb: "read", apiVersion: readable.kind.apiVersion, kind: groupKind.kind, ...rest };
    const failure = coverage.failure(question);
    if (failure === undefined) this.#want(read);
    return { state: "unknown", read, failure };
  }

  #want(read: Read): void {
    this.#reads.set(canonical(read), read);
  }
}

keepShapeOf(new View(nothingKnown(), new Catalog(nothingKnown())));
