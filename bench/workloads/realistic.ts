// The mix as a controller meets it: with stamps and `derive`, among what Kubernetes has made from it and other people's objects.
import { sharedPages } from "../harness/shared-pages.js";
import type { Desired, Stamp } from "../../src/model/desired.js";
import { canonical, stringAt } from "../../src/model/json/json.js";
import type { ApiObject } from "../../src/model/object.js";
import { refOf } from "../../src/model/ref.js";
import { applyPlan, objectsOf, snapshot } from "../harness/library.js";
import { DESCENDANT_KINDS, descendantsOf } from "./descendants.js";
import { mix, mixManifests, type Scenario } from "./mix.js";
import { NOW, orThrow, paginate, parse, snapshotAndPlan, writeOf, type Input, type Workload } from "./workload.js";

const EVERY_STAMPED = 5;
const EVERY_PUBLISHED = 100;
const MEMBERS_FOR_A_STRANGER = 5;

const every = (nth: number, kind: string, objects: readonly ApiObject[]): ApiObject[] =>
  objects.filter((each) => each.kind === kind).filter((_, index) => index % nth === 0);

const addressOf = ({ metadata: { name, namespace } }: ApiObject): ApiObject => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name: `${name}-address`, namespace },
});

function strangers(count: number): ApiObject[] {
  return mixManifests(count).map(({ metadata, ...content }, index) => ({
    ...content,
    metadata: {
      ...metadata,
      name: `their-${metadata.name}`,
      uid: `their-${index}`,
      resourceVersion: "7",
      creationTimestamp: NOW,
      managedFields: [],
    },
  }));
}

export function realistic(size: number, scenario: Scenario): Workload {
  const members = mixManifests(size);
  const [stamped, published] = [
    every(EVERY_STAMPED, "Deployment", members),
    every(EVERY_PUBLISHED, "Service", members),
  ];
  const stamps = stamped
    .map(refOf)
    .map((to): Stamp => ({ from: [{ ...to, apiVersion: "v1", kind: "ConfigMap" }], to, key: "example.test/config" }));
  const derive: Desired["derive"] = (live) =>
    published.map((service) => ({
      ...addressOf(service),
      data: { ip: stringAt(live.get(refOf(service)), "spec", "clusterIP") ?? "" },
    }));
  const withBoth = ({ live, desired }: Input): Input => ({ live, desired: { ...desired, stamps, derive } });

  const livePages = sharedPages(`realistic-${size}`, () => {
    const plain = parse(mix(size, "unchanged"));
    const stamping = snapshotAndPlan(withBoth(plain));
    const installed = objectsOf(applyPlan(orThrow(snapshot(plain.live)), stamping, { now: NOW }));
    const others = strangers(Math.ceil(size / MEMBERS_FOR_A_STRANGER));
    return paginate([...installed, ...descendantsOf(installed), ...others], canonical);
  });
  const workload = mix(size, scenario, livePages);
  const { select = (input: Input): Input => input, writes } = workload;
  if (scenario === "prune")
    return {
      ...workload,
      writes: [...writes, ...published.map((each) => writeOf("delete", addressOf(each)))],
    };

  const written = new Set(writes);
  const restamped = stamped.filter((each) => written.has(writeOf("update", { ...each, kind: "ConfigMap" })));
  const more =
    scenario === "create"
      ? published.map((each) => writeOf("create", addressOf(each)))
      : restamped.map((each) => writeOf("update", each));
  const selected = (input: Input): Input =>
    withBoth(
      select(
        scenario === "create"
          ? { ...input, live: input.live.filter(({ kind }) => !DESCENDANT_KINDS.has(kind)) }
          : input,
      ),
    );
  return { ...workload, select: selected, writes: [...new Set([...writes, ...more])] };
}
