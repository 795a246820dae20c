import { cachedByObject } from "../model/cache.js";
import { words, type Json } from "../model/json/json.js";
import type { Field, MapSchema } from "../model/kinds/schema.js";
import { timestamp } from "../model/time.js";

/*
 * What OpenAPI does not say about Go structs: which fields drop a zero value, and which are written even when unset.
 * A word is `field` in any struct, or `Struct.field`.
 */

/** Booleans and numbers are mostly pointers, which keep `false` and `0`. These are not. */
const DROPS_ZERO = words(`
  readOnly stdin stdinOnce tty hostNetwork hostPID hostIPC paused publishNotReadyAddresses unschedulable globalDefault
  insecureSkipTLSVerify preserveUnknownFields deprecated nullable exclusiveMaximum exclusiveMinimum uniqueItems
  x-kubernetes-embedded-resource x-kubernetes-int-or-string chapAuthDiscovery chapAuthSession sslEnabled clusterScope
  minReadySeconds hostPort nodePort healthCheckNodePort initialDelaySeconds periodSeconds successThreshold
  failureThreshold Probe.timeoutSeconds ServiceBackendPort.number CustomResourceColumnDefinition.priority generation
  AWSElasticBlockStoreVolumeSource.partition GCEPersistentDiskVolumeSource.partition observedGeneration
  DeploymentStatus.replicas readyReplicas availableReplicas unavailableReplicas updatedReplicas currentReplicas
  fullyLabeledReplicas numberAvailable numberUnavailable updatedNumberScheduled JobStatus.active JobStatus.succeeded
  JobStatus.failed count signal sizeBytes ServicePort.targetPort`);

/** Pointers that would otherwise be taken for plain fields, as strings mostly are. */
const KEEPS_ZERO = words(`
  PersistentVolumeClaimSpec.storageClassName volumeAttributesClassName HostPathVolumeSource.type runtimeClassName
  TypedLocalObjectReference.apiGroup TypedObjectReference.apiGroup ingressClassName PodDNSConfigOption.value
  EndpointPort_2.name holderIdentity CSIVolumeSource.readOnly CSIVolumeSource.fsType ServiceReference_2.path
  HorizontalPodAutoscalerStatus.observedGeneration mountPropagation`);

/** Optional, yet written as null when unset. */
const NULL_WHEN_UNSET = words(`
  Role.rules ClusterRole.rules EndpointSlice.ports ProjectedVolumeSource.sources lastTransitionTime lastUpdateTime
  lastProbeTime lastHeartbeatTime CustomResourceDefinitionStatus.conditions CustomResourceDefinitionStatus.storedVersions
  Event.eventTime firstTimestamp lastTimestamp HorizontalPodAutoscalerStatus.currentMetrics`);

/** Published with a zero default, yet left out when empty. */
const NO_DEFAULT = words("name ReplicationControllerSpec.minReadySeconds");

/** Times of the type MicroTime. */
export const IN_MICROSECONDS = words("acquireTime renewTime eventTime lastObservedTime");

/** Any other time is stored in UTC and in whole seconds. A JavaScript client sends it back with milliseconds. */
export function inSeconds(time: Json): Json {
  const ms = typeof time === "string" && /T.*[.+-]/.test(time) ? Date.parse(time) : Number.NaN;
  return Number.isNaN(ms) ? time : timestamp(ms);
}

interface GoStruct {
  readonly dropsZero: ReadonlySet<string>;
  /** The fields that are always written, with the value that they have when unset. */
  readonly unset: ReadonlyMap<string, Json>;
}

export const goStruct = cachedByObject(({ name, fields }: MapSchema): GoStruct => {
  const dropsZero = new Set<string>();
  const unset = new Map<string, Json>();
  for (const [key, field] of fields) {
    const listedIn = (list: ReadonlySet<string>): boolean => list.has(key) || list.has(`${name}.${key}`);
    if (field.default !== undefined && (field.required || !listedIn(NO_DEFAULT))) unset.set(key, field.default);
    else if (field.required || listedIn(NULL_WHEN_UNSET)) unset.set(key, null);
    if (!listedIn(KEEPS_ZERO) && (isText(field) || listedIn(DROPS_ZERO))) dropsZero.add(key);
  }
  return { dropsZero, unset };
});

function isText({ schema }: Field): boolean {
  return schema.type === "scalar" && (schema.scalar === "string" || schema.scalar === "bytes");
}
