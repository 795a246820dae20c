import { canonical, sorted, type JsonObject } from "../../model/json/json.js";
import { groupBy, sortedBy } from "../../model/order.js";

/** A rule as a Role or ClusterRole holds it. */
export type PolicyRule = {
  readonly verbs: string[];
  readonly apiGroups?: string[];
  readonly resources?: string[];
  readonly resourceNames?: string[];
  readonly nonResourceURLs?: string[];
};

/** The rules of one Role, or without a `namespace`, of a ClusterRole. */
export interface Permissions {
  readonly namespace?: string;
  readonly rules: PolicyRule[];
}

export interface Grant {
  readonly namespace: string;
  readonly group: string;
  readonly resource: string;
  readonly verbs: readonly string[];
}

/** A rule that is needed exactly as it is. */
export interface WholeRule {
  readonly namespace: string;
  readonly rule: JsonObject;
}

/** Folds grants into few rules. What is granted in every namespace is left out of each. */
export function toPermissions(grants: readonly Grant[], wholeRules: readonly WholeRule[]): Permissions[] {
  const byNamespace = groupBy(grants, ({ namespace }) => namespace);
  const wholeByNamespace = groupBy(wholeRules, ({ namespace }) => namespace);
  const everywhere = byResource(byNamespace.get("") ?? []);
  return sorted([...byNamespace.keys(), ...wholeByNamespace.keys()]).flatMap((namespace) => {
    const resources = [...byResource(byNamespace.get(namespace) ?? [])].map(([key, grant]) => ({
      ...grant,
      verbs: grant.verbs.filter((verb) => namespace === "" || !everywhere.get(key)?.verbs.includes(verb)),
    }));
    const alike = groupBy(
      resources.filter(({ verbs }) => verbs.length > 0),
      ({ group, verbs }) => `${group} ${verbs.join()}`,
    );
    const folded = [...alike.values()].map((all): PolicyRule => {
      const [{ group, verbs }] = all;
      return { apiGroups: [group], resources: all.map(({ resource }) => resource), verbs };
    });
    const whole = sorted(wholeByNamespace.get(namespace)?.map(({ rule }) => canonical(rule)) ?? []);
    const rules = [...folded, ...whole.map((text) => JSON.parse(text) as PolicyRule)];
    return rules.length === 0 ? [] : { ...(namespace && { namespace }), rules };
  });
}

/** One grant for each resource, in order. */
function byResource(grants: readonly Grant[]): ReadonlyMap<string, Grant> {
  const groups = sortedBy([...groupBy(grants, ({ group, resource }) => `${group} ${resource}`)], ([key]) => key);
  return new Map(groups.map(([key, all]) => [key, { ...all[0], verbs: sorted(all.flatMap(({ verbs }) => verbs)) }]));
}
