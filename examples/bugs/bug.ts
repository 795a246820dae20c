// A reported bug, and the check that looks for it.
import * as fc from "fast-check";
import { fromCrd, type FaultName } from "kubeplan/testing";
import { checkProgram, type ProgramLawOptions } from "kubeplan/testing/server";
import { RETRY_MS, startOperator, type Reconcile } from "./loop.js";

type Options = Partial<
  ProgramLawOptions<ReturnType<typeof fromCrd>["specs"] extends fc.Arbitrary<infer Spec> ? Spec : never>
>;

export interface Bug {
  /** The report on GitHub, as `owner/repository#number`. */
  readonly source: string;
  readonly operator: (isFixed: boolean) => Reconcile;
  /** Whether it shows only when watches go back in time, which the preset `essential` leaves out. */
  readonly needsRewind?: true;
  readonly sizes?: readonly string[];
  readonly options?: (isFixed: boolean) => Options;
}

const text = { type: "string" };
const object = (properties: object) => ({ type: "object", properties, required: Object.keys(properties) });
const conditions = { type: "array", items: object({ type: text, status: text, reason: text }) };
const spec = object({ replicas: { type: "integer", minimum: 1 }, storage: text });
const schema = { openAPIV3Schema: { type: "object", properties: { spec, status: object({ conditions }) } } };
const STORE_CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "stores.example.com" },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { kind: "Store", plural: "stores" },
    versions: [{ name: "v1", served: true, storage: true, subresources: { status: {} }, schema }],
  },
};
const DISKS = {
  apiVersion: "storage.k8s.io/v1",
  kind: "StorageClass",
  metadata: { name: "disks", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
  provisioner: "example.com/disks",
  allowVolumeExpansion: true,
};

const ESSENTIAL: FaultName[] = [
  "crash",
  "server-error",
  "spec-change",
  "owner-deleted",
  "owner-recreated",
  "watch-drop",
  "watch-skip",
];

export function check(
  { operator, needsRewind, sizes = ["1Gi"], options }: Bug,
  isFixed: boolean,
  more: Options,
): ReturnType<typeof checkProgram> {
  return checkProgram({
    ...fromCrd(STORE_CRD, { storage: fc.constantFrom(...sizes) }),
    objects: [STORE_CRD, DISKS],
    program: (kubeconfig) => startOperator(kubeconfig, operator(isFixed)),
    cluster: { pods: { startMs: 0 } },
    ...(needsRewind && { faults: [...ESSENTIAL, "watch-rewind"] }),
    silenceMs: 2 * RETRY_MS,
    retryMs: 4 * RETRY_MS,
    ...options?.(isFixed),
    ...more,
  });
}
