import { badRequest, isRefusal, refuse } from "../../apiserver/refusal.js";
import type { Refusal } from "../../apiserver/request.js";
import type { JsonObject } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { identityOf } from "../../model/ref.js";
import { lookup } from "../../model/sorted-map.js";
import type { Target } from "./addressing.js";
import { filterOf, type ListFilter } from "./selectors.js";
import { notModelled, served, type State } from "./server.js";
import { prefixOf, select, storageKey, type Storage } from "./storage.js";

export interface Page {
  readonly items: readonly ApiObject[];
  readonly metadata: JsonObject;
}

const TOKEN_LIFE_MS = 5 * 60_000;
const MAX_OPEN_LISTS = 1000;

/** Of several labels, the one that the fewest objects carry. Reading all in step finds it without counting the rest. */
function rarest(storage: Storage, prefix: string, indexKeys: readonly string[]): string | undefined {
  if (indexKeys.length <= 1) return indexKeys[0];
  const readers = indexKeys.map((each) => select(storage, prefix, each));
  for (;;) {
    const exhausted = readers.findIndex((reader) => reader.next().done);
    if (exhausted >= 0) return indexKeys[exhausted];
  }
}

function candidates(storage: Storage, target: Target, filter: ListFilter, after?: string): Iterable<ApiObject> {
  const [{ kind, namespace }, { name, indexKeys }] = [target, filter];
  const everywhere = kind.namespaced && namespace === "";
  const prefix = prefixOf(kind, everywhere ? undefined : namespace);
  if (name === undefined || everywhere) return select(storage, prefix, rarest(storage, prefix, indexKeys), after);
  const object = lookup(storage.objects, prefix + name);
  return object === undefined ? [] : [object];
}

/** Serves lists. Every page of one list comes from the state that its first page saw. */
export class Lister {
  /** Where each `continue` token resumes. */
  readonly #open = new Map<number, { readonly state: State; readonly expiresMs: number; readonly after: string }>();
  #opened = 0;

  compact(): void {
    this.#open.clear();
  }

  list(current: State, target: Target, query: URLSearchParams): Page | Refusal {
    const filter = filterOf(query, target.kind);
    if (isRefusal(filter)) return filter;
    if (query.get("resourceVersionMatch") === "Exact" && query.get("resourceVersion") !== String(current.revision))
      return notModelled("a list at an exact earlier resourceVersion");
    const token = query.get("continue");
    if (token && !/^\d+$/.test(token)) return badRequest("the continue token is not valid");
    const resumed = this.#open.get(Number(token));
    if (token && (resumed === undefined || resumed.expiresMs <= current.clockMs)) {
      return refuse(410, "Expired", "The provided continue parameter is too old to display a consistent list result.");
    }
    const state = resumed?.state ?? current;
    const limit = query.get("resourceVersion") === "0" ? 0 : Number(query.get("limit"));
    const metadata = { resourceVersion: String(state.revision) };
    const items: ApiObject[] = [];
    for (const stored of candidates(state.storage, target, filter, resumed?.after)) {
      if (!filter.matches(stored)) continue;
      const last = items.at(-1);
      if (last !== undefined && items.length === limit) {
        const expiresMs = resumed?.expiresMs ?? state.clockMs + TOKEN_LIFE_MS;
        this.#open.set(++this.#opened, { state, expiresMs, after: storageKey(identityOf(last)) });
        this.#open.delete(this.#opened - MAX_OPEN_LISTS);
        return { items, metadata: { ...metadata, continue: String(this.#opened) } };
      }
      const item = served(stored, target.kind);
      if (isRefusal(item)) return item;
      items.push(item);
    }
    return { items, metadata };
  }
}
