import { badRequest, isRefusal, refuse } from "../../apiserver/refusal.js";
import type { Refusal } from "../../apiserver/request.js";
import type { JsonObject } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { identityOf } from "../../model/ref.js";
import type { Target } from "./addressing.js";
import { selectionOf, type Selection } from "./selectors.js";
import { served, type State } from "./server.js";
import { lookup } from "./sorted-map.js";
import { prefixOf, select, storageKey, type Storage } from "./storage.js";

export interface Page {
  readonly items: readonly ApiObject[];
  readonly metadata: JsonObject;
}

const TOKEN_LIFE_MS = 5 * 60_000;
const MOST_OPEN_LISTS = 1000;

/** Of several labels, the one that the fewest objects carry. Reading all in step finds it without counting the rest. */
function rarest(storage: Storage, prefix: string, topics: readonly string[]): string | undefined {
  if (topics.length <= 1) return topics[0];
  const readers = topics.map((each) => select(storage, prefix, each));
  for (;;) {
    const exhausted = readers.findIndex((reader) => reader.next().done);
    if (exhausted >= 0) return topics[exhausted];
  }
}

function candidates(
  storage: Storage,
  { kind, namespace }: Target,
  { name, topics }: Selection,
  after: string,
): Iterable<ApiObject> {
  const everywhere = kind.namespaced && namespace === "";
  const prefix = prefixOf(kind, everywhere ? undefined : namespace);
  if (name === undefined || everywhere) return select(storage, prefix, rarest(storage, prefix, topics), after);
  const object = lookup(storage.objects, prefix + name);
  return object === undefined ? [] : [object];
}

/** Serves lists. Every page of one list comes from the state that its first page saw. */
export class Lister {
  readonly #open = new Map<number, { readonly state: State; readonly expiresMs: number }>();
  #opened = 0;

  compact(): void {
    this.#open.clear();
  }

  list(current: State, target: Target, query: URLSearchParams): Page | Refusal {
    const selection = selectionOf(query, target.kind);
    if (isRefusal(selection)) return selection;
    const token = query.get("continue");
    const [, id, hex = ""] = /^(\d+)-((?:[\da-f]{4})+)$/.exec(token ?? "") ?? [];
    if (token && id === undefined) return badRequest("the continue token is not valid");
    const resumed = id === undefined ? undefined : this.#open.get(Number(id));
    if (id !== undefined && (resumed === undefined || resumed.expiresMs <= current.clockMs)) {
      return refuse(410, "Expired", "The provided continue parameter is too old to display a consistent list result.");
    }
    const state = resumed?.state ?? current;
    const limit = query.get("resourceVersion") === "0" ? 0 : Number(query.get("limit"));
    const metadata = { resourceVersion: String(state.revision) };
    const items: ApiObject[] = [];
    for (const stored of candidates(state.storage, target, selection, fromHex(hex))) {
      if (!selection.matches(stored)) continue;
      const last = items.at(-1);
      if (last !== undefined && items.length === limit) {
        const next = `${id ?? this.#keep(current)}-${toHex(storageKey(identityOf(last)))}`;
        return { items, metadata: { ...metadata, continue: next } };
      }
      const item = served(stored, target.kind);
      if (isRefusal(item)) return item;
      items.push(item);
    }
    return { items, metadata };
  }

  #keep(state: State): number {
    this.#open.set(++this.#opened, { state, expiresMs: state.clockMs + TOKEN_LIFE_MS });
    this.#open.delete(this.#opened - MOST_OPEN_LISTS);
    return this.#opened;
  }
}

const toHex = (text: string): string =>
  text.replace(/[^]/g, (unit) => unit.charCodeAt(0).toString(16).padStart(4, "0"));
const fromHex = (hex: string): string => hex.replace(/.{4}/g, (unit) => String.fromCharCode(Number.parseInt(unit, 16)));
