import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import {
  type Grant,
  type Permissions,
  type PolicyRule,
  toPermissions,
  type WholeRule,
} from "../analysis/permissions/grants.js";
import { lastingHolds } from "../analysis/permissions/lasting-holds.js";
import { permissions, type PermissionsOptions } from "../analysis/permissions/permissions.js";
import { watchesFor } from "../analysis/watch/watches.js";
import { unlessErrors, type InputErrors } from "../model/decode/input-error.js";
import type { Desired } from "../model/desired.js";
import { type Json, stringAt } from "../model/json/json.js";
import type { KubeObject } from "../model/object.js";
import { groupOf } from "../model/ref.js";
import type { AnyStatus } from "../model/typed.js";
import type { ControllerOptions } from "./types.js";

/**
 * The RBAC rules with which `startController` serves owners like these. `specs` are the renders of owners that between
 * them use every feature, and `snapshot` holds the CRDs. A hold that none of them gets past is an error.
 */
export function controllerPermissions(
  specs: readonly Desired<unknown, AnyStatus>[],
  {
    lease,
    namespaces,
    events = true,
    ...options
  }: PermissionsOptions & Pick<ControllerOptions, "lease" | "namespaces" | "events"> = {},
): E.Either<InputErrors, Permissions[]> {
  /** What a sample needs in its own namespace is needed wherever an owner can be. */
  const placesFor = (namespace: string | undefined, { owner }: Desired): readonly string[] =>
    namespace && namespaces ? (namespace === homeOf(owner) ? namespaces : [namespace]) : [""];
  const needsOf = (spec: Desired): E.Either<InputErrors, readonly (Grant | WholeRule)[]> =>
    pipe(
      E.Do,
      // A render that fails shows in the conditions, whether or not the spec has a status.
      E.bind("granted", () => permissions({ ...spec, standardConditions: true }, options)),
      E.bind("watches", () => watchesFor(spec, options)),
      E.map(({ granted, watches }) => {
        const watching = watches.map(({ apiVersion, resource = "", namespace }) => ({
          namespace,
          rules: [{ apiGroups: [groupOf(apiVersion)], resources: [resource], verbs: ["get", "list", "watch"] }],
        }));
        const telling = {
          namespace: homeOf(spec.owner) ?? "default",
          rules: events ? [{ apiGroups: [""], resources: ["events"], verbs: ["create", "patch"] }] : [],
        };
        return [...granted, ...watching, telling].flatMap(({ namespace, rules }) =>
          placesFor(namespace, spec).flatMap((place) => rules.flatMap((rule) => split(rule, place))),
        );
      }),
    );
  const leading: Grant[] = lease
    ? [
        {
          namespace: lease.namespace,
          group: "coordination.k8s.io",
          resource: "leases",
          verbs: ["create", "get", "update"],
        },
      ]
    : [];
  return pipe(
    specs as readonly Desired[],
    E.traverseArray(needsOf),
    E.map(RA.flatten),
    E.flatMap((all) => unlessErrors(lastingHolds(specs as readonly Desired[]), all)),
    E.map((all) =>
      toPermissions(
        [...all.filter((each) => "verbs" in each), ...leading],
        all.filter((each) => "rule" in each),
      ),
    ),
  );
}

const homeOf = (owner: KubeObject): string | undefined => stringAt(owner as Json, "metadata", "namespace");

function split(rule: PolicyRule, namespace: string): (Grant | WholeRule)[] {
  const { apiGroups, resources, resourceNames, verbs } = rule;
  if (apiGroups === undefined || resources === undefined || resourceNames !== undefined) return [{ namespace, rule }];
  return apiGroups.flatMap((group) => resources.map((resource) => ({ namespace, group, resource, verbs })));
}
