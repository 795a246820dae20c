import { setOf } from "../../model/format.js";
import { IdentityMap } from "../../model/identity-map.js";
import type { ApiObject } from "../../model/object.js";
import { identityOf, parseGroupKind } from "../../model/ref.js";
import type { Probe } from "../../snapshot/recorder.js";
import type { Store } from "../../snapshot/store.js";
import type { Wanted } from "../input/member.js";
import { Edits } from "./edits.js";

/** Cache: the objects that carry the set's label and are not wanted. Endpoints inherit that label, so there can be many. */
export class UnwantedObjects {
  readonly #setId: string;
  readonly #wanted: Pick<Wanted, "has" | "size">;
  readonly #edits = new Edits();
  #objects = new IdentityMap<ApiObject>();

  constructor(setId: string, wanted: Pick<Wanted, "has" | "size">) {
    this.#setId = setId;
    this.#wanted = wanted;
  }

  probe(kinds: readonly string[]): Probe<readonly ApiObject[]> {
    return { key: `unwanted ${kinds.join()}`, ask: ({ store }) => this.#ofKinds(kinds, store) };
  }

  #ofKinds(kinds: readonly string[], store: Store): ApiObject[] {
    const edited = this.#edits.upTo(store, this.#wanted.size);
    if (edited === undefined) this.#objects = new IdentityMap();
    for (const identity of edited ?? store.labelled(this.#setId).map(identityOf)) {
      const object = this.#wanted.has(identity) ? undefined : store.get(identity);
      if (object !== undefined && setOf(object) === this.#setId) this.#objects.set(identity, object);
      else this.#objects.delete(identity);
    }
    return kinds.flatMap((kind) => this.#objects.ofKind(parseGroupKind(kind)));
  }
}
