import { NONE } from "../../model/json/json.js";
import type { Identity } from "../../model/ref.js";
import type { Revision, Store } from "../../snapshot/store.js";

/** Tells which objects may have changed between the snapshots that one cache is used with. */
export class Edits {
  /** Held weakly, or an idle owner would keep the history of the store alive. */
  #revision: WeakRef<Revision> | undefined;

  /**
   * What may differ from the last store, which may be older, newer or on another branch. Nothing means that any object
   * may: the stores are unrelated, or more was edited than the `size` objects that the caller would otherwise compare.
   */
  upTo(store: Store, size: number): readonly Identity[] | undefined {
    const last = this.#revision?.deref();
    if (last === store.revision) return NONE;
    this.#revision = new WeakRef(store.revision);
    return last && store.editedSince(last, Math.max(FEW_EDITS, size));
  }
}

const FEW_EDITS = 32;
