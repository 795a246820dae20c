import { setOf } from "../model/format.js";
import type { ApiObject } from "../model/object.js";

/** Filling a `Set` costs several times as much as filling a list, so a list serves until an object has to leave it. */
type Objects = ApiObject[] | Set<ApiObject>;

/** Objects by the set that their label names, and then by kind, since Endpoints and others inherit that label. */
export class SetIndex {
  readonly #sets = new Map<string, Map<string, Objects>>();

  add(object: ApiObject): void {
    const setId = setOf(object);
    if (setId === undefined) return;
    let byKind = this.#sets.get(setId);
    if (byKind === undefined) this.#sets.set(setId, (byKind = new Map<string, Objects>()));
    const objects = byKind.get(object.kind);
    if (objects === undefined) byKind.set(object.kind, [object]);
    else if (Array.isArray(objects)) objects.push(object);
    else objects.add(object);
  }

  delete(object: ApiObject): void {
    const setId = setOf(object) ?? "";
    const byKind = this.#sets.get(setId);
    const objects = byKind?.get(object.kind);
    if (byKind === undefined || objects === undefined) return;
    const remaining = Array.isArray(objects) ? new Set(objects) : objects;
    remaining.delete(object);
    if (remaining.size > 0) byKind.set(object.kind, remaining);
    else if (byKind.delete(object.kind) && byKind.size === 0) this.#sets.delete(setId);
  }

  /** Of every kind, unless one is named. */
  objects(setId: string, kind?: string): ApiObject[] {
    const all: ApiObject[] = [];
    for (const objects of this.#groups(setId, kind)) for (const object of objects) all.push(object);
    return all;
  }

  count(setId: string, kind?: string): number {
    return this.#groups(setId, kind).reduce((sum, each) => sum + (Array.isArray(each) ? each.length : each.size), 0);
  }

  #groups(setId: string, kind: string | undefined): Objects[] {
    const byKind = this.#sets.get(setId);
    return kind === undefined ? [...(byKind?.values() ?? [])] : [byKind?.get(kind) ?? []];
  }
}
