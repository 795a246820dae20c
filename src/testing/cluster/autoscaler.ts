// Converts a HorizontalPodAutoscaler between its versions. What v1 has no field for goes into annotations.
import { withKeys, withMetadata } from "../../model/json/copy.js";
import { withValues } from "../../model/json/edit.js";
import {
  isEmpty,
  isList,
  isObject,
  listAt,
  numberAt,
  objectAt,
  own,
  parseJson,
  stringAt,
  valueAt,
  type Json,
  type JsonObject,
} from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";

const [METRICS, BEHAVIOR, CONDITIONS] = ["metrics", "behavior", "conditions"].map(
  (name) => `autoscaling.alpha.kubernetes.io/${name}`,
) as [string, string, string];

const OF_RESOURCE = {
  name: "name",
  targetAverageUtilization: "target.averageUtilization",
  targetAverageValue: "target.averageValue",
};

/** For each source of a metric, its fields in v1 with their paths in v2. */
const SOURCES: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  resource: OF_RESOURCE,
  containerResource: { ...OF_RESOURCE, container: "container" },
  pods: { metricName: "metric.name", targetAverageValue: "target.averageValue", selector: "metric.selector" },
  external: {
    metricName: "metric.name",
    metricSelector: "metric.selector",
    targetValue: "target.value",
    targetAverageValue: "target.averageValue",
  },
  object: {
    target: "describedObject",
    metricName: "metric.name",
    targetValue: "target.value",
    selector: "metric.selector",
    averageValue: "target.averageValue",
  },
};

function convertMetric(metric: Json, convert: (source: JsonObject, fields: [string, string[]][]) => JsonObject): Json {
  const key = stringAt(metric, "type")?.replace(/^./, (letter) => letter.toLowerCase()) ?? "";
  const fields = Object.entries(own(SOURCES, key) ?? {}).map(([name, path]): [string, string[]] => [
    name,
    path.split("."),
  ]);
  return { type: stringAt(metric, "type"), [key]: convert(objectAt(metric, key) ?? {}, fields) };
}

const metricToV1 = (metric: Json): Json =>
  convertMetric(metric, (source, fields) =>
    Object.fromEntries(fields.map(([name, path]) => [name, valueAt(source, path)])),
  );

const metricToV2 = (metric: Json): Json =>
  convertMetric(metric, (source, fields) => {
    const converted = withValues(
      {},
      fields.flatMap(([name, path]) => (source[name] === undefined ? [] : [[path, source[name]] as const])),
    );
    const target = objectAt(converted, "target");
    const type = target?.averageUtilization ? "Utilization" : target?.averageValue ? "AverageValue" : "Value";
    return { ...converted, target: { type, ...target } };
  });

function withInitials(value: Json, change: (letter: string) => string): Json {
  if (isList(value)) return value.map((item) => withInitials(item, change));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, child]) =>
      child === undefined || child === null ? [] : [[key.replace(/^./, change), withInitials(child, change)]],
    ),
  );
}

function withAnnotations(object: ApiObject, changes: JsonObject): ApiObject {
  const annotations = withKeys(object.metadata.annotations ?? {}, changes);
  return withMetadata(object, { annotations: isEmpty(annotations) ? undefined : annotations });
}

const cpuOf = (metric: Json, side: "target" | "current"): number | undefined =>
  stringAt(metric, "resource", "name") === "cpu" ? numberAt(metric, "resource", side, "averageUtilization") : undefined;

function toV1(object: ApiObject): ApiObject {
  const { metrics: _, behavior, ...spec } = objectAt(object, "spec") ?? {};
  const { currentMetrics, conditions, ...status } = objectAt(object, "status") ?? {};
  const metrics = listAt(object, "spec", "metrics");
  const others = metrics.filter((metric) => cpuOf(metric, "target") === undefined).map(metricToV1);
  const firstCpu = (list: readonly Json[], side: "target" | "current"): number | undefined =>
    list.map((metric) => cpuOf(metric, side)).find(Number.isFinite);
  const converted = withKeys(object, {
    apiVersion: "autoscaling/v1",
    spec: withKeys(spec, { targetCPUUtilizationPercentage: firstCpu(metrics, "target") }),
    status: withKeys(status, { currentCPUUtilizationPercentage: firstCpu(listAt(currentMetrics), "current") }),
  });
  return withAnnotations(converted, {
    [METRICS]: others.length > 0 ? JSON.stringify(others) : undefined,
    [BEHAVIOR]: behavior && JSON.stringify(withInitials(behavior, (letter) => letter.toUpperCase())),
    [CONDITIONS]: conditions && JSON.stringify(conditions),
  });
}

function toV2(object: ApiObject): ApiObject {
  const annotated = (key: string): Json | undefined => parseJson(object.metadata.annotations?.[key] ?? "");
  const { targetCPUUtilizationPercentage: target, ...spec } = objectAt(object, "spec") ?? {};
  const { currentCPUUtilizationPercentage: current, ...status } = objectAt(object, "status") ?? {};
  const cpu = (side: JsonObject): Json[] => [{ type: "Resource", resource: { name: "cpu", ...side } }];
  const metrics = [
    ...listAt(annotated(METRICS)).map(metricToV2),
    ...(target ? cpu({ target: { type: "Utilization", averageUtilization: target } }) : []),
  ];
  const behavior = annotated(BEHAVIOR);
  const converted = withKeys(object, {
    apiVersion: "autoscaling/v2",
    spec: withKeys(spec, { metrics, behavior: behavior && withInitials(behavior, (letter) => letter.toLowerCase()) }),
    status: withKeys(status, {
      currentMetrics: current === undefined ? null : cpu({ current: { averageUtilization: current } }),
      conditions: annotated(CONDITIONS),
    }),
  });
  return withAnnotations(converted, { [METRICS]: undefined, [BEHAVIOR]: undefined, [CONDITIONS]: undefined });
}

/** From either version to the other. */
export function convertAutoscaler(object: ApiObject): ApiObject {
  return object.apiVersion === "autoscaling/v2" ? toV1(object) : toV2(object);
}
