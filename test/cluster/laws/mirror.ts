// What watches have shown, in an in-memory cluster without controllers. The oracles read it as they read their own.
import type { ApiObject } from "kubeplan";
import { createCluster, type Cluster } from "kubeplan/testing";
import { identityOf } from "../../../src/model/ref.js";
import { lookup } from "../../../src/model/sorted-map.js";
import { EMPTY } from "../../../src/testing/cluster/server.js";
import { storageKey, store } from "../../../src/testing/cluster/storage.js";
import type { StoredChange } from "../../../src/testing/cluster/types.js";

export interface WatchEvent {
  readonly type: "ADDED" | "MODIFIED" | "DELETED";
  readonly object: ApiObject;
  /** When it arrived. */
  readonly atMs: number;
}

/** With one etcd, a resourceVersion is that etcd's revision, so it orders the changes of all kinds. */
export const revisionOf = ({ metadata }: ApiObject): number => Number(metadata.resourceVersion);

export class Mirror {
  readonly cluster: Cluster = createCluster({ without: "all", settle: "manual", log: false });

  constructor(shared: readonly ApiObject[]) {
    this.cluster.rewind(EMPTY);
    for (const object of shared) this.show({ type: "ADDED", object, atMs: 0 });
  }

  show({ type, object, atMs }: WatchEvent): StoredChange {
    const state = this.cluster.checkpoint();
    const key = storageKey(identityOf(object));
    const [before, after] = [lookup(state.storage.objects, key), type === "DELETED" ? undefined : object];
    this.cluster.rewind({ ...state, storage: store(state.storage, key, after) });
    this.moveClock(atMs);
    return { before, after, object: after ?? before ?? object };
  }

  moveClock(toMs: number): void {
    const state = this.cluster.checkpoint();
    if (toMs > state.clockMs) this.cluster.rewind({ ...state, clockMs: toMs });
  }
}
