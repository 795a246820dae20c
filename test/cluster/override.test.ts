// `override` against `kubectl patch --local`, on generated manifests and patches. No server takes part.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { override } from "kubeplan";
import { expect, it } from "vitest";
import { Dice, dictionary } from "./differential/dice.js";
import { binaries } from "./support/binaries.js";

const PATCHES = Number(process.env.OVERRIDE_PATCHES ?? 60);
const MANIFESTS_FOR_EACH = 25;

/** In a patch, any value may be null, and any map or list may hold a directive. */
function statefulSet(dice: Dice, isPatch: boolean): any {
  const sometimes = (value: any) =>
    !isPatch ? value : dice.chance(0.07) ? null : dice.chance(0.7) ? value : undefined;
  const directive = () => (isPatch ? dice.rarely("replace", "delete") : undefined);
  const map = (fields: any) => sometimes({ ...fields, $patch: directive() });
  const list = (key: string, ids: any[], item: () => any) =>
    sometimes([
      ...dice
        .some(...ids)
        .map((id) => (isPatch && dice.chance(0.15) ? { [key]: id, $patch: "delete" } : { [key]: id, ...item() })),
      ...(isPatch && dice.chance(0.06) ? [{ $patch: "replace" }] : []),
    ]);
  const labels = () => map(dictionary(dice, "1", "2", ...(isPatch ? [null] : [])));
  const container = () => ({
    image: sometimes(dice.pick("app:1", "app:2")),
    args: sometimes(dice.some("-a", "-b")),
    env: list("name", ["A", "B", "C"], () => ({ value: sometimes(dice.pick("x", "y")) })),
    ports: list("containerPort", [80, 443], () => ({ name: sometimes(dice.pick("web", "tls")) })),
    volumeMounts: list("mountPath", ["/a", "/b"], () => ({ name: dice.pick("one", "two") })),
    resources: map({ limits: map({ cpu: sometimes(dice.pick("1", "2")), memory: dice.maybe("1Gi") }) }),
  });
  const pod = {
    containers: list("name", ["main", "side", "other"], container),
    volumes: list("name", ["one", "two"], () => dice.pick({ emptyDir: {} }, { secret: { secretName: "s" } })),
    tolerations: sometimes(dice.some({ key: "a" }, { key: "b" })),
    imagePullSecrets: list("name", ["hub", "quay"], () => ({})),
    nodeSelector: labels(),
  };
  const spec = {
    replicas: sometimes(dice.pick(1, 3)),
    selector: map({ matchLabels: labels() }),
    template: map({ metadata: map({ labels: labels() }), spec: map(pod) }),
    volumeClaimTemplates: sometimes(dice.some("data", "logs").map((name) => ({ metadata: { name } }))),
  };
  const metadata = { labels: labels(), finalizers: sometimes(dice.some("a.test/a", "a.test/b")) };
  const type = isPatch
    ? { metadata }
    : { apiVersion: "apps/v1", kind: "StatefulSet", metadata: { name: "db", ...metadata } };
  return JSON.parse(JSON.stringify({ ...type, spec }));
}

it("gives what kubectl gives", () => {
  const kubectl = join(binaries(), "kubectl");
  let compared = 0;
  for (let seed = 1; seed <= PATCHES; seed++) {
    const dice = new Dice(seed);
    const patch = statefulSet(dice, true);
    const manifests = Array.from({ length: MANIFESTS_FOR_EACH }, () => statefulSet(dice, false));
    const flags = ["patch", "--local", "--kubeconfig=/dev/null", "-f", "-", "-o", "json", "-p", JSON.stringify(patch)];
    const { stdout, stderr } = spawnSync(kubectl, flags, {
      input: manifests.map((each) => JSON.stringify(each)).join("\n"),
      encoding: "utf8",
    });
    const theirs = JSON.parse(`[${stdout.replaceAll("\n}\n{", "},{")}]`);
    expect([stderr, manifests.map((each) => override(each, patch))], JSON.stringify(patch)).toEqual(["", theirs]);
    compared += theirs.length;
  }
  expect(compared).toBe(PATCHES * MANIFESTS_FOR_EACH);
});
