import type { Either } from "fp-ts/lib/Either.js";
import { objectsOf, snapshot, type InputErrors, type Snapshot } from "kubeplan";
import { APP_CRD } from "../../support/manifests.js";

export function valid<T>(result: Either<InputErrors, T>): T {
  if (result._tag === "Left") throw new Error(JSON.stringify(result.left));
  return result.right;
}

export const errorsOf = (result: Either<InputErrors, unknown>): readonly object[] =>
  result._tag === "Left" ? result.left : [];

export const APP = { apiVersion: "kubeplan.test/v1", kind: "App" };

export const app = (name = "app", namespace = "shop"): any => ({
  ...APP,
  metadata: { name, namespace, uid: `uid-${name}`, resourceVersion: "1", generation: 1 },
});

/** Knows the owner's kind, and nothing else. */
export const blank = (): Snapshot => valid(snapshot([APP_CRD], { listed: [] }));

export const live = (kind: string, name: string, version = 1, metadata: object = {}): any => ({
  apiVersion: "v1",
  kind,
  metadata: { name, namespace: "shop", uid: `uid-${name}`, resourceVersion: String(version), ...metadata },
});

export const contents = (state: Snapshot): string[] =>
  objectsOf(state).flatMap(({ kind, metadata }) =>
    kind === "CustomResourceDefinition" ? [] : `${metadata.name}@${metadata.resourceVersion}`,
  );
