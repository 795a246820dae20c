// What the operator watches and may do, in every namespace. Both follow from what it renders.
import { getOrElseW } from "fp-ts/lib/Either.js";
import { explainErrors, permissions, snapshot, watchesFor } from "kubeplan";
import type { InputErrors, PolicyRule, Watch } from "kubeplan";
import { SITE_CRD } from "../../../examples/operator/crd.js";
import { FULLEST_SITE, render } from "../../../examples/operator/site.js";

const orThrow = getOrElseW((errors: InputErrors): never => {
  throw new Error(explainErrors(errors));
});

/** Knows what a Site is, which saves discovery, and nothing else. */
export const BLANK_CACHE = orThrow(snapshot([SITE_CRD], { listed: [] }));

const desired = render(FULLEST_SITE);

export const WATCHES: readonly Watch[] = orThrow(watchesFor(desired, { snapshot: BLANK_CACHE })).map((watch) => ({
  ...watch,
  namespace: undefined,
}));

export const RULES: readonly PolicyRule[] = [
  ...orThrow(permissions(desired, { snapshot: BLANK_CACHE })).flatMap(({ rules }) => rules),
  ...WATCHES.map(({ apiVersion, resource = "" }) => ({
    apiGroups: [apiVersion.split("/").at(-2) ?? ""],
    resources: [resource],
    verbs: ["list", "watch"],
  })),
];
