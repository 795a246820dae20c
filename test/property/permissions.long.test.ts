// What `permissions` returns for a history's specs allows every request that `reconcile` sends in that history.
import fc from "fast-check";
import { permissions, snapshot, type Permissions, type Request, type Send } from "kubeplan";
import { reconcile } from "kubeplan/run";
import { blueprints, blueprintWorld, createCluster, desiredBy, type Cluster, type PartName } from "kubeplan/testing";
import { expect, test } from "vitest";
import { REFUSALS } from "../../src/testing/faults/refusals.js";
import { PLAN_OPTIONS } from "./plan-options.js";
import { right } from "./subject.js";
import { draw } from "./variations.js";

const RUNS = Number(process.env.KUBEPLAN_RUNS ?? 20);
const THEMES: PartName[][] = [
  ["database", "volumes", "claim", "config", "migration", "rbac", "remote"],
  ["database", "replicas", "retention"],
];
const world = blueprintWorld(THEMES.flat());
const histories = THEMES.flatMap((parts) => draw(fc.array(blueprints(parts), { minLength: 3, maxLength: 3 }), RUNS, 1));

const ROUTE = /^\/(?:api|apis\/([^/]+))\/v[^/]+\/(?:namespaces\/([^/]+)\/)?([^/]+)(?:\/([^/]+))?(\/[^/]+)?$/;
const VERBS: Record<string, string> = { GET: "get", POST: "create", PATCH: "patch", DELETE: "delete" };

/** Under the admission plugin OwnerReferencesPermissionEnforcement, a change of ownerReferences needs `delete` too. */
function isAllowed(request: Request, grants: readonly Permissions[], cluster: Cluster): boolean {
  const path = request.path.split("?")[0]!;
  const [route, group = "", namespace, resource, name, subresource = ""] = ROUTE.exec(path) ?? [];
  if (route === undefined) return true;
  const verbs = [request.method === "GET" && name === undefined ? "list" : VERBS[request.method]!];
  if (request.method === "PATCH") {
    const replies = [cluster.handle({ method: "GET", path, headers: {} }), cluster.fork().handle(request)];
    const [before, after] = replies.map(
      ({ status, body }) => status < 300 && JSON.stringify([JSON.parse(body).metadata.ownerReferences]),
    );
    if (after && before !== after) verbs.push(before ? "delete" : "create");
  }
  const rules = grants
    .flatMap((each) => ((each.namespace ?? namespace) === namespace ? each.rules : []))
    .filter(({ apiGroups, resources }) => apiGroups?.includes(group) && resources?.includes(resource + subresource))
    .filter(({ resourceNames }) => resourceNames?.includes(name!) ?? true);
  return verbs.every((verb) => rules.some((rule) => rule.verbs.includes(verb)));
}

test("with the permissions of its specs, a history meets no refusal that holds anything", async () => {
  for (const history of histories) {
    const story = JSON.stringify(history);
    const cluster = createCluster({ ...world.cluster, objects: world.objects, log: false });
    const known = { ...PLAN_OPTIONS, snapshot: right(snapshot(cluster.list())) };
    const grants: Permissions[] = [];
    const send: Send = async (request) =>
      isAllowed(request, grants, cluster) ? cluster.handle(request) : REFUSALS.forbidden;
    const owner = world.owner(history[0]!);
    for (const spec of [...history, undefined]) {
      if (spec) grants.push(...right(permissions(desiredBy(cluster.apply(world.owner(spec))), known)));
      else cluster.delete(owner);
      for (let round = 0; round < 3 && cluster.get(owner); round++) {
        const options = { ...PLAN_OPTIONS, now: cluster.now, sleep: cluster.advance };
        const { problems } = await reconcile(desiredBy(cluster.get(owner)!), send, options);
        expect(
          problems.filter(({ code }) => code === "forbidden"),
          story,
        ).toEqual([]);
        cluster.advance(200_000);
      }
    }
    const ofRoles = grants.flatMap(({ namespace, rules }) => (namespace === undefined ? [] : rules));
    expect(
      ofRoles.filter((rule) => rule.nonResourceURLs),
      story,
    ).toEqual([]);
  }
});
