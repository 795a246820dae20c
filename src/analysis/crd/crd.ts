// The CustomResourceDefinition around the schemas of a spec and a status.
import { listAt, objectAt, type JsonObject } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { groupOf, versionOf } from "../../model/ref.js";
import { usualPlural } from "../plural.js";
import { ANY_FIELDS, withKeywords } from "./keywords.js";

/** What `defineKind` takes besides the schemas. */
export interface KindNames {
  /** Such as `example.com/v1`. */
  readonly apiVersion: string;
  readonly kind: string;
  /** Default: the kind in lower case, with the usual English ending. */
  readonly plural?: string;
  /** Default: none. */
  readonly shortNames?: readonly string[];
  readonly scope?: "Namespaced" | "Cluster";
  /** For `kubectl explain`. Default: none. */
  readonly description?: string;
  /** The titles and fields that `kubectl get` shows before Ready, Reason and Age, as `{ Version: "spec.version" }`. Default: none. */
  readonly columns?: Readonly<Record<string, string>>;
}

const TEXT = { type: "string" };
const GENERATION = { type: "integer", format: "int64" };

const STANDARD_STATUS = {
  observedGeneration: { ...GENERATION, description: "The generation that the controller has last acted on." },
  conditions: {
    type: "array",
    description: "Ready, Reconciling and Stalled, and any conditions of the controller's own.",
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": ["type"],
    items: {
      type: "object",
      required: ["type", "status"],
      properties: {
        type: TEXT,
        status: { ...TEXT, enum: ["True", "False", "Unknown"] },
        reason: TEXT,
        message: TEXT,
        lastTransitionTime: { ...TEXT, format: "date-time" },
        observedGeneration: GENERATION,
      },
    },
  },
};

/** No field of a status is required, because the conditions are written alone when a render fails. */
export function withStandardStatus(status: JsonObject = { type: "object", [ANY_FIELDS]: true }): JsonObject {
  const properties = { ...objectAt(status, "properties"), ...STANDARD_STATUS };
  return { ...withKeywords(status, (key) => key !== "required"), properties };
}

const ofReady = (field: string): string => `.status.conditions[?(@.type=="Ready")].${field}`;

/** `places` has the schema of each field by its path. */
export function crdOf(names: KindNames, places: ReadonlyMap<string, JsonObject>): ApiObject {
  const {
    apiVersion,
    kind,
    plural = usualPlural(kind),
    shortNames,
    scope = "Namespaced",
    description,
    columns = {},
  } = names;
  const [spec = {}, status] = [places.get("spec"), places.get("status")];
  // An absent spec gets no defaults, so it has one itself where that is valid.
  const mayBeEmpty =
    listAt(spec, "required").length === 0 &&
    !["anyOf", "oneOf", "minProperties", "x-kubernetes-validations"].some((key) => key in spec);
  const openAPIV3Schema = {
    type: "object",
    ...(description !== undefined && { description }),
    ...(!mayBeEmpty && { required: ["spec"] }),
    properties: { spec: mayBeEmpty ? { default: {}, ...spec } : spec, status },
  };
  const additionalPrinterColumns = [
    ...Object.entries(columns).map(([name, path]) => {
      const { type } = places.get(path) ?? {};
      return {
        name,
        type: type === "object" || type === "array" ? "string" : (type ?? "string"),
        jsonPath: `.${path}`,
      };
    }),
    { name: "Ready", type: "string", jsonPath: ofReady("status") },
    { name: "Reason", type: "string", jsonPath: ofReady("reason") },
    { name: "Message", type: "string", jsonPath: ofReady("message"), priority: 1 },
    { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" },
  ];
  const version = { name: versionOf(apiVersion), served: true, storage: true, subresources: { status: {} } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    // The ApplySet specification asks for this label on the kind of a set's parent.
    metadata: { name: `${plural}.${groupOf(apiVersion)}`, labels: { "applyset.kubernetes.io/is-parent-type": "true" } },
    spec: {
      group: groupOf(apiVersion),
      scope,
      names: { kind, listKind: `${kind}List`, singular: kind.toLowerCase(), plural, ...(shortNames && { shortNames }) },
      versions: [{ ...version, additionalPrinterColumns, schema: { openAPIV3Schema } }],
    },
  };
}
