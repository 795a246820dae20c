import { canonical, compareText, type JsonObject } from "../../model/json/json.js";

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

/** Collects verbs by namespace and resource, and folds them into few rules. */
export class Grants {
  readonly #verbs = new Map<string, Map<string, Set<string>>>();
  readonly #verbatim = new Map<string, Map<string, PolicyRule>>();

  allow(namespace: string, group: string, resource: string, verbs: readonly string[]): void {
    const resources = this.#verbs.get(namespace) ?? new Map<string, Set<string>>();
    const key = `${group} ${resource}`;
    this.#verbs.set(namespace, resources.set(key, new Set([...(resources.get(key) ?? []), ...verbs])));
  }

  allowRule(namespace: string, rule: JsonObject): void {
    const rules = this.#verbatim.get(namespace) ?? new Map<string, PolicyRule>();
    this.#verbatim.set(namespace, rules.set(canonical(rule), structuredClone(rule) as PolicyRule));
  }

  list(): Permissions[] {
    return [...new Set([...this.#verbs.keys(), ...this.#verbatim.keys()])]
      .toSorted()
      .map((namespace) => ({ ...(namespace && { namespace }), rules: this.#rulesIn(namespace) }))
      .filter(({ rules }) => rules.length > 0);
  }

  #rulesIn(namespace: string): PolicyRule[] {
    const everywhere = namespace === "" ? undefined : this.#verbs.get("");
    const rules = new Map<string, Required<Pick<PolicyRule, "apiGroups" | "resources" | "verbs">>>();
    for (const [key, all] of inOrder(this.#verbs.get(namespace))) {
      const [group = "", resource = ""] = key.split(" ");
      const verbs = [...all].filter((verb) => !everywhere?.get(key)?.has(verb)).toSorted();
      const rule = rules.get(`${group} ${verbs.join()}`) ?? { apiGroups: [group], resources: [], verbs };
      rule.resources.push(resource);
      if (verbs.length > 0) rules.set(`${group} ${verbs.join()}`, rule);
    }
    return [...rules.values(), ...inOrder(this.#verbatim.get(namespace)).map(([, rule]) => rule)];
  }
}

function inOrder<T>(map: ReadonlyMap<string, T> | undefined): [string, T][] {
  return [...(map ?? [])].toSorted(([left], [right]) => compareText(left, right));
}
