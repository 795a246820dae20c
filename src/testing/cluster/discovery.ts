import { compareText, type JsonObject } from "../../model/json/json.js";
import type { Kind } from "../../model/kinds/kind.js";
import { groupOf, versionOf } from "../../model/ref.js";
import { scalePaths, servedKinds } from "./catalog.js";
import { otherNames } from "./names.js";
import { REVIEWS } from "./reviews.js";
import type { Storage } from "./storage.js";

const VERBS = ["create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"];
const SUBRESOURCE_VERBS = ["get", "patch", "update"];

const discoverable = (storage: Storage, group?: string): Kind[] => [
  ...servedKinds(storage, group),
  ...REVIEWS.filter((each) => group === undefined || each.group === group),
];

/** Kubernetes prefers stable to beta to alpha, and then the higher number. */
function byPreference(left: string, right: string): number {
  const rank = (apiVersion: string): number => {
    const [, major, stage, minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(versionOf(apiVersion)) ?? [];
    const maturity = stage === undefined ? 3 : stage === "beta" ? 2 : 1;
    return major === undefined ? 0 : maturity * 1e8 + Number(major) * 1e4 + Number(minor);
  };
  return rank(right) - rank(left) || compareText(left, right);
}

function describeGroup(name: string, kinds: readonly Kind[]): JsonObject {
  const apiVersions = new Set(kinds.filter(({ group }) => group === name).map(({ apiVersion }) => apiVersion));
  const versions = [...apiVersions]
    .toSorted(byPreference)
    .map((each) => ({ groupVersion: each, version: versionOf(each) }));
  return { name, versions, preferredVersion: versions[0] };
}

export function groupList(storage: Storage): JsonObject {
  const kinds = discoverable(storage);
  const names = new Set(kinds.map(({ group }) => group).filter((group) => group !== ""));
  return { kind: "APIGroupList", apiVersion: "v1", groups: [...names].map((name) => describeGroup(name, kinds)) };
}

export function apiGroup(storage: Storage, name: string): JsonObject | undefined {
  const kinds = discoverable(storage, name);
  return kinds.length === 0 ? undefined : { kind: "APIGroup", apiVersion: "v1", ...describeGroup(name, kinds) };
}

export function resourceList(storage: Storage, groupVersion: string): JsonObject | undefined {
  const kinds = discoverable(storage, groupOf(groupVersion)).filter(({ apiVersion }) => apiVersion === groupVersion);
  const resources = kinds.flatMap((each) => {
    const { plural, kind, namespaced, hasStatus } = each;
    const subresource = { singularName: "", namespaced, kind, verbs: SUBRESOURCE_VERBS };
    const scale = { ...subresource, name: `${plural}/scale`, group: "autoscaling", version: "v1", kind: "Scale" };
    return [
      {
        name: plural,
        ...otherNames(storage, each),
        namespaced,
        kind,
        verbs: REVIEWS.includes(each) ? ["create"] : VERBS,
      },
      ...(scalePaths(storage, each) ? [scale] : []),
      ...(hasStatus && !REVIEWS.includes(each) ? [{ ...subresource, name: `${plural}/status` }] : []),
    ];
  });
  return kinds.length === 0 ? undefined : { kind: "APIResourceList", apiVersion: "v1", groupVersion, resources };
}
