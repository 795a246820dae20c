import { listAt, NONE, objectAt, stringAt, type Json, type JsonObject } from "../../model/json/json.js";
import type { Identity } from "../../model/ref.js";

/** The keys of this ConfigMap or Secret without which a pod with this spec cannot start. */
export function requiredKeys(pod: Json | undefined, { kind, name }: Identity): readonly string[] {
  const field = kind === "Secret" ? "secret" : "configMap";
  const isRequired = (source: JsonObject | undefined): source is JsonObject =>
    source !== undefined && (source.name ?? source.secretName) === name && source.optional !== true;
  const variables = [...listAt(pod, "initContainers"), ...listAt(pod, "containers")]
    .flatMap((container) => listAt(container, "env"))
    .map((variable) => objectAt(variable, "valueFrom", `${field}KeyRef`));
  const volumes = listAt(pod, "volumes")
    .flatMap((volume) => [volume, ...listAt(volume, "projected", "sources")])
    .map((volume) => objectAt(volume, field));
  const items = volumes.filter(isRequired).flatMap((volume) => listAt(volume, "items"));
  return [...variables.filter(isRequired), ...items].flatMap((each) => stringAt(each, "key") ?? NONE);
}
