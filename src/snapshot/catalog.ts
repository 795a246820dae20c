import { cachedByObject } from "../model/cache.js";
import { builtinVersions } from "../model/kinds/builtin.js";
import { CRD, definedBy, kindsOfDefinition, observedKind } from "../model/kinds/custom.js";
import type { Kind } from "../model/kinds/kind.js";
import type { ApiObject } from "../model/object.js";
import { formatGroupKind, groupOf, type GroupKind } from "../model/ref.js";
import { observedProbe, type Recorder } from "./recorder.js";
import type { Knowledge } from "./snapshot.js";
import type { Store } from "./store.js";

/** Reading a large CRD's schema takes milliseconds, and neither a snapshot's objects nor normalised ones ever change. */
const cachedKindsOf = cachedByObject(kindsOfDefinition);

interface Definitions extends Pick<Knowledge, "kinds"> {
  readonly store: Pick<Store, "ofKind" | "observed">;
}

/** The kinds that one plan can see: built in, defined by a live or a wanted CRD, or discovered. */
export class Catalog {
  readonly #knowledge: Definitions;
  readonly #recorder: Recorder | undefined;
  readonly #wanted = new Map<string, { readonly crd: ApiObject; readonly kinds: readonly Kind[] }>();
  readonly #resolved = new Map<string, Kind[]>();
  #live: Map<string, ApiObject> | undefined;

  constructor(knowledge: Definitions, wantedDefinitions: readonly ApiObject[] = [], recorder?: Recorder) {
    this.#recorder = recorder;
    this.#knowledge = knowledge;
    for (const crd of wantedDefinitions) {
      const kinds = cachedKindsOf(crd);
      if (kinds.length > 0) this.#wanted.set(formatGroupKind(definedBy(crd)), { crd, kinds });
    }
  }

  /** The kind as it will be once the wanted CRDs are in place. */
  defined(apiVersion: string, kind: string): Kind | undefined {
    const earlier = this.#resolved.get(kind);
    if (earlier !== undefined) for (const each of earlier) if (each.apiVersion === apiVersion) return each;
    const found = this.versions({ group: groupOf(apiVersion), kind }).find((each) => each.apiVersion === apiVersion);
    if (found !== undefined) this.#resolved.set(kind, [...(earlier ?? []), found]);
    return found;
  }

  versions(groupKind: GroupKind): readonly Kind[] {
    return this.#wanted.get(formatGroupKind(groupKind))?.kinds ?? this.served(groupKind);
  }

  /** The versions that the server has now, the preferred one first. */
  served(groupKind: GroupKind): readonly Kind[] {
    const builtin = builtinVersions(groupKind);
    const crd = builtin.length > 0 ? undefined : this.#liveDefinition(groupKind);
    if (crd !== undefined) return cachedKindsOf(crd);
    const discovered = this.#knowledge.kinds.filter(
      ({ group, kind }) => kind === groupKind.kind && group === groupKind.group,
    );
    // The table comes from one server version, and this server may serve only some of its rows.
    return discovered.length === 0 ? builtin : [...discovered, ...builtin];
  }

  /** For a kind that nothing defines, what its live objects show. */
  observed(groupKind: GroupKind): Kind | undefined {
    this.#recorder?.probe(observedProbe(groupKind));
    return this.#knowledge.store.observed(groupKind);
  }

  /** The best that is known about the kind of an object that exists. */
  of(object: ApiObject): Kind {
    return this.defined(object.apiVersion, object.kind) ?? observedKind(object);
  }

  wantedDefinition(groupKind: GroupKind): ApiObject | undefined {
    return this.#wanted.size === 0 ? undefined : this.#wanted.get(formatGroupKind(groupKind))?.crd;
  }

  #liveDefinition(groupKind: GroupKind): ApiObject | undefined {
    this.#live ??= new Map(this.#knowledge.store.ofKind(CRD).map((crd) => [formatGroupKind(definedBy(crd)), crd]));
    return this.#live.get(formatGroupKind(groupKind));
  }
}
