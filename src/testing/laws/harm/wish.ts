// What a spec asks for, worked out without the planner.
import { textFromBase64 } from "../../../model/base64.js";
import { cachedByObject } from "../../../model/cache.js";
import type { Desired } from "../../../model/desired.js";
import { withMetadata } from "../../../model/json/copy.js";
import { isList, isObject, stringAt, type Json } from "../../../model/json/json.js";
import type { Call, Hold, Live, Refusal } from "../../../model/live.js";
import type { ApiObject } from "../../../model/object.js";
import { identityOfRef, keyOf, makeRef, refOf, type Ref } from "../../../model/ref.js";
import { kindNamed } from "../../cluster/catalog.js";
import { wireForm } from "../../cluster/client.js";
import type { Cluster, Mutator } from "../../cluster/types.js";
import { callsSecretOf, resultOf, wantedCall, type WantedCall } from "./calls.js";
import { lacksInTemplate } from "./declared.js";
import { annotation, asksToBeKept, keyOfObject } from "./objects.js";

export interface GeneratedValue {
  /** The key of its Secret. */
  readonly secret: string;
  readonly field: string;
  readonly rotate: string | undefined;
}

/** Objects are named by their keys. */
export interface Wish {
  /** Absent if the check has no `render`. Then `objects` is what a fresh install stored, and nothing else is known. */
  readonly desired: Desired<unknown> | undefined;
  readonly objects: ReadonlyMap<string, ApiObject>;
  /** What `derive` holds or refuses. These are not among `objects`. */
  readonly held: ReadonlySet<string>;
  /** What a manifest asks to keep, although it may be held. */
  readonly kept: ReadonlySet<string>;
  readonly calls: readonly WantedCall[];
  /** The Secrets in which somebody else has supplied a value that would be generated. */
  readonly supplied: ReadonlySet<string>;
  readonly generated: readonly GeneratedValue[];
  readonly stamps: readonly {
    readonly to: string;
    readonly from: readonly Ref[];
    readonly keys: readonly string[] | undefined;
    readonly assumeCurrent: boolean;
    /** Its other options. */
    readonly how: string;
  }[];
  readonly rollouts: readonly { readonly members: readonly string[]; readonly budget: number }[];
  readonly finalize: ReadonlyMap<string, ApiObject>;
  /** Whether `derive` or a stamp reads a Secret. */
  readonly readsSecrets: boolean;
  /** Gives a reference the namespace that it stands for. */
  readonly place: (ref: Ref) => Ref;
}

export function wants(wish: Wish, key: string): boolean {
  return wish.objects.has(key) || wish.held.has(key) || wish.generated.some(({ secret }) => secret === key);
}

export function wishOfInstall(objects: ReadonlyMap<string, ApiObject>): Wish {
  const [none, lists] = [new Set<string>(), { calls: [], generated: [], stamps: [], rollouts: [] }];
  const nothingElse = { ...lists, held: none, kept: none, supplied: none, finalize: new Map() };
  return { ...nothingElse, desired: undefined, objects, readsSecrets: true, place: (ref) => ref };
}

/** Stands for a generated value that is not stored yet. */
export const NOT_YET = "not-generated-yet";

/** A wish is worked out again after most changes, mostly from the same manifests. */
const copyOf = cachedByObject((manifest: object) => wireForm(manifest) as ApiObject);

/** It throws if `derive` does. */
export function wishOf(
  desired: Desired<unknown>,
  cluster: Cluster,
  admission: readonly Mutator[],
  isUp: (ref: Ref) => boolean,
): Wish {
  const owner = desired.owner as ApiObject;
  const home = desired.namespace ?? owner.metadata.namespace;
  const { storage } = cluster.checkpoint();
  const place = ({ apiVersion, kind, namespace = home, name }: Ref): Ref =>
    makeRef(apiVersion, kind, kindNamed(storage, apiVersion, kind)?.namespaced === false ? undefined : namespace, name);
  const key = (ref: Ref): string => keyOf(identityOfRef(place(ref)));

  const generated: GeneratedValue[] = [];
  const supplied = new Set<string>();
  const kindsRead = new Set((desired.stamps ?? []).flatMap(({ from }) => from.map(({ kind }) => kind)));
  const reading = <Place extends { kind: string }>(each: Place): Place => kindsRead.add(each.kind) && each;
  // What is about to change is not ready, however well its old form fares.
  const isOutdated = (ref: Ref): boolean =>
    lacksInTemplate(
      cluster.get(ref),
      desired.objects.map(copyOf).find((each) => key(refOf(each)) === key(ref)),
      admission,
    );
  const live: Live = {
    owner,
    get: <T>(ref: Ref) => cluster.get(place(reading(ref))) as T | undefined,
    list: <T>(selection: Parameters<Live["list"]>[0]) =>
      cluster.list({ namespace: home, ...reading(selection) }) as T[],
    readiness: (ref) => ({
      state: isUp(place(ref)) && !isOutdated(place(ref)) ? "current" : "in-progress",
      message: "",
    }),
    passed: (time) => new Date(time).getTime() <= Date.parse(cluster.now()),
    previous: ({ secret: name, namespace, key: field }) =>
      textIn(cluster.get(place({ ...SECRET, namespace, name })), `kubeplan.previous.${field}`),
    result: (call) => resultOf(wantedCall(call, key), callsSecretOf(owner, cluster), owner) as never,
    generated: ({ secret: name, namespace, key: field, rotate }) => {
      const ref = place({ ...SECRET, namespace, name });
      const secret = cluster.get(ref);
      const stored = textIn(secret, field);
      if (secret && stored !== undefined && isOthers(secret, desired)) supplied.add(key(ref));
      else generated.push({ secret: key(ref), field, rotate });
      return stored ?? NOT_YET;
    },
  };
  const derived = desired.derive?.(live) ?? [];
  const others = derived.filter((each) => !("metadata" in each)) as (Hold | Refusal | Call)[];
  const held = new Set(others.flatMap((each) => ("call" in each ? [] : key("hold" in each ? each.hold : each.refuse))));

  const manifests = [...desired.objects, ...derived].filter((each) => "metadata" in each).map(copyOf);
  const byKey = (all: readonly ApiObject[]): Map<string, ApiObject> => {
    const objects = new Map<string, ApiObject>();
    for (const manifest of all) {
      const placed = withMetadata(manifest, { namespace: place(refOf(manifest)).namespace });
      const isLeftOut =
        annotation(placed, "kubeplan/optional") === "true" && !kindNamed(storage, placed.apiVersion, placed.kind);
      if (isLeftOut || held.has(keyOfObject(placed))) continue;
      objects.set(keyOfObject(placed), merged(objects.get(keyOfObject(placed)), placed) as ApiObject);
    }
    return objects;
  };
  return {
    desired,
    objects: byKey(manifests),
    held,
    kept: new Set(manifests.filter(asksToBeKept).map((each) => key(refOf(each)))),
    calls: others.flatMap((each) => ("call" in each ? wantedCall(each, key) : [])),
    supplied,
    generated,
    stamps: (desired.stamps ?? []).map(({ to, from, keys, assumeCurrent = false, ...how }) => ({
      to: key(to),
      from: from.map(place),
      keys,
      assumeCurrent,
      how: JSON.stringify(how),
    })),
    rollouts: (desired.rollouts ?? []).map(({ members, maxUnavailable = 1 }) => ({
      members: members.map(key),
      budget: maxUnavailable,
    })),
    finalize: byKey((desired.finalize?.objects ?? []).map(copyOf)),
    readsSecrets: kindsRead.has("Secret"),
    place,
  };
}

const SECRET = { apiVersion: "v1", kind: "Secret" };

function textIn(secret: ApiObject | undefined, field: string): string | undefined {
  const encoded = stringAt(secret, "data", field);
  return encoded && textFromBase64(encoded);
}

/** Whether nothing ties the object to the controller or to its predecessors. */
function isOthers({ metadata }: ApiObject, { manager, retire = [] }: Desired<unknown>): boolean {
  const { labels, annotations, ownerReferences, managedFields = [] } = metadata;
  const ties = labels?.["applyset.kubernetes.io/part-of"] ?? annotations?.["kubeplan/owner"] ?? ownerReferences;
  return ties === undefined && !managedFields.some((entry) => [manager, ...retire].includes(entry.manager ?? ""));
}

/** Two fragments of one object. Of two lists without names the later stays, so the oracles check less there, and nothing wrong. */
function merged(earlier: Json | undefined, later: Json | undefined): Json | undefined {
  const nameOf = (item: Json): string | undefined => stringAt(item, "name");
  if (isList(earlier) && isList(later) && [...earlier, ...later].every(nameOf)) {
    const named = (name: string | undefined) => (item: Json) => nameOf(item) === name;
    const names = new Set([...earlier, ...later].map(nameOf));
    return [...names].map((name) => merged(earlier.find(named(name)), later.find(named(name))) ?? null);
  }
  if (!isObject(earlier) || !isObject(later)) return later ?? earlier;
  const keys = Object.keys({ ...earlier, ...later });
  return Object.fromEntries(keys.map((key) => [key, merged(earlier[key], later[key])]));
}
