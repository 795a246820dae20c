import { selects } from "../../apiserver/label-selector.js";
import { builtinName } from "../../apiserver/prepare.js";
import { badRequest } from "../../apiserver/refusal.js";
import type { Refusal } from "../../apiserver/request.js";
import { own, stringAt } from "../../model/json/json.js";
import type { Kind } from "../../model/kinds/kind.js";
import type { ApiObject } from "../../model/object.js";
import { indexKey } from "./storage.js";

export interface ListFilter {
  readonly matches: (object: ApiObject) => boolean;
  /** Index keys that every match has. */
  readonly indexKeys: readonly string[];
  /** The name that every match has. */
  readonly name: string | undefined;
}

type Requirement = { readonly key: string; readonly operator: string; readonly values: readonly string[] };

const LABEL_TERM = /^\s*(!?)\s*([\w./-]+)\s*(?:(==?|!=)\s*([\w.-]*)|\s(in|notin)\s*\(([\w\s,.-]*)\))?\s*$/;
const FIELD_TERM = /^([\w.]+)(==?|!=)(.*)$/;
const SELECTABLE: Readonly<Record<string, readonly string[]>> = {
  Secret: ["type"],
  Namespace: ["status.phase"],
  Service: ["spec.type", "spec.clusterIP"],
  Pod: ["spec.nodeName", "spec.restartPolicy", "spec.schedulerName", "spec.serviceAccountName", "status.phase"],
  Event: ["reason", "type", ...["kind", "namespace", "name", "uid"].map((key) => `involvedObject.${key}`)],
};

function labelRequirement(term: string): Requirement | undefined {
  const [, not, key, sign, value = "", word, values = ""] = LABEL_TERM.exec(term) ?? [];
  if (key === undefined || (not && (sign ?? word))) return undefined;
  if (sign !== undefined) return { key, operator: sign === "!=" ? "NotIn" : "In", values: [value] };
  if (word === undefined) return { key, operator: not ? "DoesNotExist" : "Exists", values: [] };
  return { key, operator: word === "in" ? "In" : "NotIn", values: values.split(",").map((each) => each.trim()) };
}

function fieldRequirement(term: string, kind: Kind): Requirement | undefined {
  const [, key = "", sign, value = ""] = FIELD_TERM.exec(term) ?? [];
  const selectable = ["metadata.name", "metadata.namespace", ...(own(SELECTABLE, builtinName(kind)) ?? [])];
  return selectable.includes(key) ? { key, operator: sign === "!=" ? "NotIn" : "In", values: [value] } : undefined;
}

/** Splits at the commas outside parentheses. */
const termsOf = (selector: string | null): string[] => (selector ? selector.split(/,(?![^(]*\))/) : []);
const isExact = ({ operator, values }: Requirement): boolean => operator === "In" && values.length === 1;
const isParsed = (requirement: Requirement | undefined): requirement is Requirement => requirement !== undefined;

export function filterOf(query: URLSearchParams, kind: Kind): ListFilter | Refusal {
  const labels = termsOf(query.get("labelSelector")).map(labelRequirement);
  const fields = termsOf(query.get("fieldSelector")).map((term) => fieldRequirement(term, kind));
  if (!labels.every(isParsed)) return badRequest(`unable to parse the label selector ${query.get("labelSelector")}`);
  if (!fields.every(isParsed)) return badRequest(`field selector not supported: ${query.get("fieldSelector")}`);
  return {
    matches: (object) =>
      selects({ matchExpressions: labels }, object.metadata.labels) &&
      fields.every(
        ({ key, operator, values }) =>
          ((stringAt(object, ...key.split(".")) ?? "") === values[0]) === (operator === "In"),
      ),
    indexKeys: labels.filter(isExact).map(({ key, values }) => indexKey.label(key, values[0] ?? "")),
    name: fields.find((field) => field.key === "metadata.name" && isExact(field))?.values[0],
  };
}
