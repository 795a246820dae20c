// `kubeplan plan --kubeconfig` and `kubeplan apply`, and `preview` behind them.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import type { Send } from "kubeplan";
import { preview } from "kubeplan/run";
import { afterAll, expect } from "vitest";
import { runCommand } from "../../src/cli/program.js";
import { scenariosOn } from "../scenarios/scenario.js";
import { configMap, deployment, statefulSet } from "../support/manifests.js";
import type { World } from "../support/world.js";
import { realBackend } from "./support/backend.js";
import { startControlPlane } from "./support/control-plane.js";

const plane = await startControlPlane({ controllers: false });
const folder = mkdtempSync(join(tmpdir(), "kubeplan-command-"));
afterAll(() => plane.stop().then(() => rmSync(folder, { recursive: true })));
const scenario = scenariosOn(() => realBackend(plane));

async function kubeplan(world: World, words: string, objects: any[] | string, answer = "") {
  const file = join(folder, `${world.ns}.yaml`);
  writeFileSync(
    file,
    typeof objects === "string"
      ? objects
      : objects
          .map((each) => JSON.stringify(each))
          .join("\n---\n")
          .replace(/^/, "---\n"),
  );
  let text = "";
  const output = { color: false, write: (more: string) => void (text += more) };
  const args = [...words.split(" "), file, "--owner", "shop", "-n", world.ns, "--kubeconfig", plane.kubeconfig];
  const code = await runCommand(args, {
    stdin: () => Readable.from([Buffer.from(answer)]),
    stdout: output,
    stderr: output,
  });
  return { code, text };
}

scenario("apply shows the plan, and writes only after a yes", async (world) => {
  for (const answer of ["", "n\n"])
    expect(await kubeplan(world, "apply", [configMap("x")], answer)).toEqual({
      code: 1,
      text: expect.stringMatching(/create +ConfigMap.*Apply this to test/s),
    });
  expect(await world.get(configMap("shop"))).toBeUndefined();
  expect(await kubeplan(world, "apply", [configMap("x")], "y\n")).toEqual({
    code: 0,
    text: expect.stringMatching(/\[3\/3\] create ConfigMap .*x: done.*Converged/s),
  });
  expect((await kubeplan(world, "plan --context test", [configMap("x")])).code).toBe(0);
  expect((await kubeplan(world, "apply --yes", [configMap("y")])).code).toBe(0);
  await world.expectGone(configMap("x"));
});

scenario("a replacement names its flag, the field that forces it, and what survives", async (world) => {
  await kubeplan(world, "apply --yes", [statefulSet("db")]);
  const changed = [statefulSet("db", { spec: { serviceName: "other" } })];
  expect((await kubeplan(world, "plan", changed)).text).toContain("pass --recreate");
  expect((await kubeplan(world, "plan --recreate", changed)).text).toMatch(
    /its pods and claims stay.*spec.serviceName: "db" → "other"/s,
  );
});

scenario("apply refuses input of which a document is skipped, and a context that is not there", async (world) => {
  const lines = (name: string) => `apiVersion: v1\rkind: ConfigMap\rmetadata: {name: ${name}}\r`;
  expect(await kubeplan(world, "apply --yes", `${lines("a")}---\r${lines("b")}`)).toEqual({
    code: 2,
    text: expect.stringContaining("would prune"),
  });
  expect(await kubeplan(world, "apply --yes --context other", [configMap("x")])).toEqual({
    code: 2,
    text: expect.stringContaining("one of: test"),
  });
  expect(await world.get(configMap("shop"))).toBeUndefined();
});

scenario("preview sends nothing but GET", async (world) => {
  await world.converge([deployment("web")]);
  const methods = new Set<string>();
  const send: Send = (request) => (methods.add(request.method), plane.send(request));
  const next = deployment("web");
  next.spec.selector.matchLabels.more = next.spec.template.metadata.labels.more = "x";
  const { state, plan } = await preview(await world.desired({ objects: [next], policy: { recreate: true } }), send);
  expect([state, plan?.steps.map(({ action }) => action), [...methods]]).toEqual([
    "waiting",
    ["confirm", "delete", "wait", "wait", "create"],
    ["GET"],
  ]);
});
