// What metadata-only watches show: which objects exist and at which resourceVersion, without their content.
import { objectAt, stringAt, type Json } from "../model/json/json.js";
import { hasLabels, type ApiObject, type Metadata } from "../model/object.js";
import { formatGroupKind, type GroupKind, type Identity, type Ref } from "../model/ref.js";
import { erase, insert, lookup, scan, type SortedMap } from "../model/sorted-map.js";
import type { Question } from "./coverage.js";

/** A kind in one namespace, or in all if that is empty. */
export type Place = GroupKind & { readonly namespace: string };

const KEPT = ["namespace", "uid", "resourceVersion", "deletionTimestamp"] as const;

/** What the index keeps of an object. Annotations go, because kubectl copies a Secret's values into one. */
export function stubOf(object: Json | undefined, { apiVersion, kind }: Pick<Ref, "apiVersion" | "kind">): ApiObject {
  const given = objectAt(object, "metadata");
  const metadata: Record<string, Json | undefined> = { name: stringAt(given, "name") ?? "" };
  for (const key of KEPT) if (typeof given?.[key] === "string") metadata[key] = given[key];
  if (given?.labels) metadata.labels = given.labels;
  return { apiVersion, kind, metadata: metadata as Metadata };
}

const placeKey = (groupKind: GroupKind, namespace: string): string => `${formatGroupKind(groupKind)}/${namespace}`;
const stubKey = ({ namespace = "", name }: Pick<Metadata, "namespace" | "name">): string => `${namespace}/${name}`;

/** Immutable. Each watch has a table of its own, so that two which overlap cannot undo each other's events. */
export class MetadataIndex {
  readonly #tables: SortedMap<{ readonly stubs: SortedMap<ApiObject> }>;

  constructor(tables?: SortedMap<{ readonly stubs: SortedMap<ApiObject> }>) {
    this.#tables = tables;
  }

  /** The stubs of the objects that a question asks about, or nothing if no watch covers it. */
  answer(question: Question): ApiObject[] | undefined {
    const { namespace, name, matchLabels = {} } = question;
    const table = lookup(this.#tables, placeKey(question, namespace)) ?? lookup(this.#tables, placeKey(question, ""));
    if (table === undefined) return undefined;
    if (name !== "") return [lookup(table.stubs, stubKey(question)) ?? []].flat();
    const found: ApiObject[] = [];
    for (const { value } of scan(table.stubs, namespace && `${namespace}/`))
      if (hasLabels(value.metadata.labels, matchLabels)) found.push(value);
    return found;
  }

  get(place: Place, identity: Pick<Identity, "namespace" | "name">): ApiObject | undefined {
    return lookup(this.#stubsOf(place), stubKey(identity));
  }

  all(place: Place): ApiObject[] {
    return Array.from(scan(this.#stubsOf(place)), ({ value }) => value);
  }

  withList(place: Place, stubs: readonly ApiObject[]): MetadataIndex {
    const table = stubs.reduce<SortedMap<ApiObject>>(
      (all, each) => insert(all, stubKey(each.metadata), each),
      undefined,
    );
    return this.#with(place, table);
  }

  withEvent(place: Place, stub: ApiObject, isDeleted: boolean): MetadataIndex {
    const [stubs, key] = [this.#stubsOf(place), stubKey(stub.metadata)];
    return this.#with(place, isDeleted ? erase(stubs, key) : insert(stubs, key, stub));
  }

  without(place: Place): MetadataIndex {
    return new MetadataIndex(erase(this.#tables, placeKey(place, place.namespace)));
  }

  #stubsOf(place: Place): SortedMap<ApiObject> {
    return lookup(this.#tables, placeKey(place, place.namespace))?.stubs;
  }

  #with(place: Place, stubs: SortedMap<ApiObject>): MetadataIndex {
    return new MetadataIndex(insert(this.#tables, placeKey(place, place.namespace), { stubs }));
  }
}
