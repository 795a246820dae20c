import { listAt, NONE, objectAt, stringAt, type Json, type JsonObject } from "../../model/json/json.js";
import type { Identity } from "../../model/ref.js";

/** The keys of this ConfigMap or Secret that a pod with this spec names, and does not call optional. */
export function requiredKeys(pod: Json | undefined, { kind, name }: Identity): readonly string[] {
  const field = kind === "Secret" ? "secret" : "configMap";
  const isRequired = (source: JsonObject | undefined): source is JsonObject =>
    source !== undefined && (source.name ?? source.secretName) === name && source.optional !== true;
  const containers = [...listAt(pod, "initContainers"), ...listAt(pod, "containers")];
  const ofContainers = (list: string): readonly Json[] => containers.flatMap((each) => listAt(each, list));
  const variables = ofContainers("env").map((variable) => objectAt(variable, "valueFrom", `${field}KeyRef`));
  const files = listAt(pod, "volumes").flatMap((volume) => {
    const sources = [volume, ...listAt(volume, "projected", "sources")].map((each) => objectAt(each, field));
    const mounts = ofContainers("volumeMounts").filter((each) => stringAt(each, "name") === stringAt(volume, "name"));
    return sources
      .filter(isRequired)
      .flatMap((source) => (source.items ? textsAt(listAt(source, "items"), "key") : textsAt(mounts, "subPath")));
  });
  const expanded = containers.flatMap((container) =>
    listAt(container, "envFrom")
      .filter((from) => isRequired(objectAt(from, `${field}Ref`)))
      .flatMap((from) => expandedIn(container, stringAt(from, "prefix") ?? "")),
  );
  return [...textsAt(variables.filter(isRequired), "key"), ...files, ...expanded];
}

function textsAt(items: readonly Json[], ...path: readonly string[]): readonly string[] {
  return items.flatMap((each) => stringAt(each, ...path) ?? NONE);
}

/** The variables with this prefix that the container reads as `$(NAME)`, without the prefix. */
function expandedIn(container: Json, prefix: string): readonly string[] {
  const words = textsAt([...listAt(container, "command"), ...listAt(container, "args")]);
  return [...words, ...textsAt(listAt(container, "env"), "value")]
    .flatMap((text) => Array.from(text.matchAll(/\$\(([^()]+)\)/g), ([, variable = ""]) => variable))
    .flatMap((variable) => (variable.startsWith(prefix) ? variable.slice(prefix.length) : NONE));
}
