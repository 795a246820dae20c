import { listAt, objectAt, own, stringAt, type JsonObject } from "../model/json/json.js";

/** Whether labels satisfy a `LabelSelector`. An empty one selects everything. */
export function selects(selector: JsonObject, labels: JsonObject | undefined): boolean {
  const exact = Object.entries(objectAt(selector, "matchLabels") ?? {});
  return (
    exact.every(([key, value]) => own(labels, key) === value) &&
    listAt(selector, "matchExpressions").every((expression) => {
      const value = own(labels, stringAt(expression, "key") ?? "");
      const operator = stringAt(expression, "operator");
      if (operator === "Exists" || operator === "DoesNotExist")
        return (value !== undefined) === (operator === "Exists");
      return (value !== undefined && listAt(expression, "values").includes(value)) === (operator === "In");
    })
  );
}
