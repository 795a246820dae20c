import { selects } from "../../../apiserver/label-selector.js";
import { equal, isObject, listAt, objectAt, type Json, type JsonObject } from "../../../model/json/json.js";
import type { ApiObject, Labels } from "../../../model/object.js";
import { select, indexKey } from "../storage.js";
import type { Client } from "../types.js";
import { is, type Builtin } from "./builtin.js";

const selectorsOf = (role: ApiObject): JsonObject[] =>
  listAt(role, "aggregationRule", "clusterRoleSelectors").filter(isObject);

function aggregate(role: ApiObject, client: Client): void {
  const { apiVersion, kind, metadata } = role;
  const rules: Json[] = [];
  for (const selector of selectorsOf(role)) {
    const matchLabels = objectAt(selector, "matchLabels") as Labels | undefined;
    for (const source of client.list({ apiVersion, kind, matchLabels })) {
      if (source.metadata.name === metadata.name || !selects(selector, source.metadata.labels)) continue;
      for (const rule of listAt(source, "rules")) if (!rules.some((each) => equal(each, rule))) rules.push(rule);
    }
  }
  if (equal(rules, listAt(role, "rules"))) return;
  const body = { apiVersion, kind, metadata: { name: metadata.name }, rules: rules.length > 0 ? rules : undefined };
  client.apply(body, { manager: "clusterrole-aggregation-controller" });
}

/** Keeps the rules of an aggregated ClusterRole equal to those of the roles that it selects. */
export const roleAggregation: Builtin = {
  name: "role-aggregation",
  watches: ({ object }) => is(object, "ClusterRole", "rbac.authorization.k8s.io"),
  react: ({ before, after, object }, client, server) => {
    for (const role of select(server.storage, "", indexKey.aggregating)) {
      const isSource = (each: ApiObject | undefined): boolean =>
        each !== undefined && selectorsOf(role).some((selector) => selects(selector, each.metadata.labels));
      if (role.metadata.name === object.metadata.name || isSource(before) || isSource(after)) aggregate(role, client);
    }
  },
};
