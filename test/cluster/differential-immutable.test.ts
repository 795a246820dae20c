import { afterAll, beforeAll, expect, test } from "vitest";
import { immutableChanges, mergePatch } from "../../src/apiserver/index.js";
import { RULES } from "../../src/apiserver/immutable-rules.js";
import { listAt, parseJson, stringAt, type JsonObject } from "../../src/model/json/json.js";
import { builtinKind } from "../../src/model/kinds/builtin.js";
import { kindsOfDefinition } from "../../src/model/kinds/custom.js";
import type { Kind } from "../../src/model/kinds/kind.js";
import type { ApiObject } from "../../src/model/object.js";
import type { Reply, Send } from "../../src/model/send.js";
import type { Cluster } from "../../src/testing/index.js";
import { twinOf } from "./differential/setup.js";
import { DEFINITIONS } from "./differential/custom.js";
import { UPDATES } from "./differential/updates.js";
import { collectionOf, MERGE, request } from "./differential/writes.js";
import { startControlPlane, type ControlPlane } from "./support/control-plane.js";

let plane: ControlPlane;
let twin: Cluster;
beforeAll(async () => {
  plane = await startControlPlane({ controllers: false });
  twin = await twinOf(plane.send);
});
afterAll(() => plane.stop());

const CUSTOM = DEFINITIONS.flatMap((definition) => kindsOfDefinition(definition as ApiObject));

const distinct = (values: string[]): string[] => [...new Set(values)].toSorted();
const causesIn = ({ body }: Reply): string[] =>
  distinct(
    listAt(parseJson(body), "details", "causes").map(
      (cause) => `${stringAt(cause, "reason")} ${stringAt(cause, "field")}`,
    ),
  );

test("every kind with an immutable field is tried", () => {
  expect(UPDATES.map(({ kind }) => kind)).toEqual(expect.arrayContaining(Object.keys(RULES)));
});

test.for(UPDATES.map((updates, index) => ({ name: `u${index}`, ...updates })))(
  "$kind: a refusal is foreseen, with the server's field",
  async ({ apiVersion, kind: kindName, name, content, status, refused, accepted = [] }) => {
    const kind = (builtinKind(apiVersion, kindName) ?? CUSTOM.find((each) => each.kind === kindName)) as Kind;
    const collection = collectionOf({
      apiVersion,
      plural: kind.plural ?? "",
      clusterScoped: kind.namespaced ? undefined : true,
    });
    const path = `${collection}/${name}`;
    const install = async (send: Send): Promise<ApiObject> => {
      const created = await send(
        request("POST", collection, { apiVersion, kind: kindName, metadata: { name }, ...content }),
      );
      if (status !== undefined) await send(request("PATCH", `${path}/status`, { status }, MERGE));
      const read = await send(request("GET", path));
      expect(read.status, created.body).toBe(200);
      return parseJson(read.body) as ApiObject;
    };
    const live = await install(plane.send);
    await install(twin.send);
    const attempt = (send: Send, patch: JsonObject): Promise<Reply> =>
      send(request("PATCH", `${path}?dryRun=All`, patch, MERGE));

    for (const patch of [...refused, ...accepted]) {
      const [real, model] = [await attempt(plane.send, patch), await attempt(twin.send, patch)];
      const label = `${JSON.stringify(patch)}: ${stringAt(parseJson(real.body), "message")?.slice(0, 200)}`;
      expect.soft([real.status, model.status], label).toEqual(refused.includes(patch) ? [422, 422] : [200, 200]);
      // What a write would keep, such as an allocated address, is in the dry run's reply but not in the patch.
      const after = (real.status === 200 ? parseJson(real.body) : mergePatch(live, patch)) as ApiObject;
      const foreseen = immutableChanges(live, after, kind).map(({ reason, field }) => `${reason} ${field}`);
      expect.soft(distinct(foreseen), label).toEqual(causesIn(real));
    }
  },
);
