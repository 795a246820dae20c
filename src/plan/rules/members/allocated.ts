// What only one object in a cluster can hold at a time.
import { listAt, valueAt, type Json, type Path } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";

function isAllocating({ apiVersion, kind }: ApiObject): boolean {
  return (
    (kind === "Service" && apiVersion === "v1") ||
    (kind === "PriorityClass" && apiVersion.startsWith("scheduling.k8s.io/"))
  );
}

function allocations(object: ApiObject): [Path, Json][] {
  const paths: Path[] = [
    ...listAt(object, "spec", "ports").map((_, index) => ["spec", "ports", index, "nodePort"]),
    ["spec", "healthCheckNodePort"],
    ["spec", "clusterIP"],
    ["spec", "clusterIPs"],
    ["globalDefault"],
  ];
  return paths.flatMap((path): [Path, Json][] => {
    const value = valueAt(object, path.at(-1) === "clusterIPs" ? [...path, 0] : path);
    return value && value !== "None" ? [[path, value]] : [];
  });
}

/** Where `next` asks for something that `old` holds. */
export function allocatedToBoth(old: ApiObject, next: ApiObject): Path[] {
  const wanted = isAllocating(old) ? allocations(next) : [];
  const held = new Set(wanted.length === 0 ? [] : allocations(old).map(([, value]) => value));
  return wanted.filter(([, value]) => held.has(value)).map(([path]) => path);
}
