import { equal, isObject, listAt, objectAt, valueAt, type JsonObject } from "../model/json/json.js";
import type { ApiObject } from "../model/object.js";
import { isExternallyReachable } from "./defaults.js";
import { fill, withEach, withKeys } from "../model/json/copy.js";
import type { WriteContext } from "./request.js";

const hasAddress = (spec: JsonObject): boolean => spec.type !== "ExternalName";
const isBalanced = (spec: JsonObject): boolean => spec.type === "LoadBalancer";
const mayHaveNodePorts = (spec: JsonObject): boolean => spec.type === "NodePort" || isBalanced(spec);
const hasHealthCheck = (spec: JsonObject): boolean => isBalanced(spec) && spec.externalTrafficPolicy === "Local";
const portsOf = (spec: JsonObject): JsonObject[] => listAt(spec, "ports").filter(isObject);

/** Fields that only some types have. One that a write leaves as it was goes when the type stops needing it. */
const TYPE_DEPENDENT: readonly [needs: (spec: JsonObject) => boolean, fields: readonly string[]][] = [
  [hasAddress, ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"]],
  [hasHealthCheck, ["healthCheckNodePort"]],
  [isBalanced, ["allocateLoadBalancerNodePorts", "loadBalancerClass"]],
  [isExternallyReachable, ["externalTrafficPolicy"]],
];

/** Keeps what was allocated to a Service, frees what its new type does not need, and allocates the rest. */
export function prepareService(
  next: ApiObject,
  live: ApiObject | undefined,
  allocate: WriteContext["allocate"],
): ApiObject {
  const before = objectAt(live, "spec");
  let spec = objectAt(next, "spec") ?? {};
  if (before !== undefined) spec = withoutUnneeded(withAllocated(spec, before), before);
  if (hasAddress(spec)) spec = withAddress(spec, before, allocate);
  if (allocate !== undefined) {
    if (mayHaveNodePorts(spec) && spec.allocateLoadBalancerNodePorts !== false) {
      spec = withEach(spec, "ports", (port) => fill(port, { nodePort: port.nodePort ?? allocate.nodePort() }));
    }
    if (hasHealthCheck(spec))
      spec = fill(spec, { healthCheckNodePort: spec.healthCheckNodePort ?? allocate.nodePort() });
  }
  return withKeys(next, { spec });
}

/** An ExternalName Service keeps the traffic policy of its former type in storage, but most replies hide it. */
export function asRead(object: ApiObject): ApiObject {
  const spec = object.kind === "Service" && object.apiVersion === "v1" ? objectAt(object, "spec") : undefined;
  if (spec === undefined || hasAddress(spec)) return object;
  return withKeys(object, { spec: withKeys(spec, { internalTrafficPolicy: undefined }) });
}

function withAllocated(sent: JsonObject, before: JsonObject): JsonObject {
  let spec = sent;
  if (hasAddress(before) && hasAddress(spec)) {
    const { clusterIP, clusterIPs, ipFamilies, ipFamilyPolicy } = before;
    spec = fill(spec, { clusterIP, clusterIPs, ipFamilies, ipFamilyPolicy });
  }
  if (mayHaveNodePorts(before) && mayHaveNodePorts(spec) && spec.allocateLoadBalancerNodePorts !== false) {
    const taken = new Set(portsOf(spec).map((port) => port.nodePort));
    spec = withEach(spec, "ports", (port) => {
      const nodePort = portsOf(before).find(({ name }) => name === port.name)?.nodePort;
      return taken.has(nodePort) ? port : fill(port, { nodePort });
    });
  }
  const keepsCheck = hasHealthCheck(before) && hasHealthCheck(spec);
  return keepsCheck ? fill(spec, { healthCheckNodePort: before.healthCheckNodePort }) : spec;
}

function withoutUnneeded(sent: JsonObject, before: JsonObject): JsonObject {
  let spec = sent;
  for (const [needs, fields] of TYPE_DEPENDENT) {
    if (!needs(before) || needs(sent)) continue;
    for (const key of fields) if (equal(sent[key], before[key])) spec = withKeys(spec, { [key]: undefined });
  }
  if (!mayHaveNodePorts(before) || mayHaveNodePorts(spec)) return spec;
  const allocated = new Set(portsOf(before).map((port) => port.nodePort));
  const untouched = portsOf(spec).every(({ nodePort }) => nodePort === undefined || allocated.has(nodePort));
  return untouched ? withEach(spec, "ports", (port) => withKeys(port, { nodePort: undefined })) : spec;
}

function withAddress(spec: JsonObject, before: JsonObject | undefined, allocate: WriteContext["allocate"]): JsonObject {
  const isNew = before === undefined || !hasAddress(before);
  const clusterIP = spec.clusterIP ?? (isNew ? allocate?.clusterIP() : undefined);
  // A client that knows only `clusterIP` changes both fields with it.
  const follows = clusterIP !== valueAt(spec, ["clusterIPs", 0]) && equal(spec.clusterIPs, before?.clusterIPs);
  const clusterIPs = clusterIP === undefined ? undefined : follows ? [clusterIP] : (spec.clusterIPs ?? [clusterIP]);
  const addressed = withKeys(spec, { clusterIP, clusterIPs });
  if (allocate === undefined) return addressed;
  const anyFamily = clusterIP === "None" && spec.selector === undefined;
  const ipFamilyPolicy = spec.ipFamilyPolicy ?? (anyFamily ? "RequireDualStack" : "SingleStack");
  const dual = anyFamily && ipFamilyPolicy !== "SingleStack";
  return fill(addressed, { ipFamilyPolicy, ipFamilies: dual ? ["IPv4", "IPv6"] : ["IPv4"] });
}
