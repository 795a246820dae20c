// The database server that the application's calls talk to. Each of its users is a Secret in another namespace.
import { textFromBase64 } from "../../../model/base64.js";
import { parseJson, stringAt, type JsonObject } from "../../../model/json/json.js";
import type { CallArgument } from "../../../model/live.js";
import type { ApiObject } from "../../../model/object.js";
import type { Send } from "../../../model/send.js";
import { BASE64_OF_DRIFT } from "../../faults/drift.js";
import { MANAGER } from "../blueprints.js";
import { ELSEWHERE, HOME } from "../fixtures.js";
import { object } from "../shapes.js";
import { VAULT } from "./workloads.js";

export const IN_THE_SERVER = /-server-/;

type Calls = Readonly<Record<string, (call: CallArgument<never>) => Promise<unknown>>>;

const nothing = (): void => {};
const textIn = (secret: string, key: string): string => textFromBase64(stringAt(parseJson(secret), "data", key) ?? "");

/** A request that is refused makes its call fail, and one that times out makes it hang. */
export function serverCalls(send: Send, owner: ApiObject, namespace = ELSEWHERE): Calls {
  const isDeleted = owner.metadata.deletionTimestamp !== undefined;
  // No `derive` runs for a deleted owner, so an undo has to read the password by itself.
  const login = async (secret = `${owner.metadata.name}-password`): Promise<string> => {
    const path = `/api/v1/namespaces/${owner.metadata.namespace ?? HOME}/secrets/${secret}`;
    return `, logged in with ${textIn((await send({ method: "GET", path, headers: {} })).body, "password")}`;
  };
  const ask = async (
    method: "GET" | "PATCH" | "DELETE",
    id: string,
    { input, signal }: CallArgument,
    stringData?: JsonObject,
  ): Promise<string> => {
    const name = `${owner.metadata.name}-server-${id}`;
    const path = `/api/v1/namespaces/${namespace}/secrets/${name}`;
    const apply = stringData && {
      path: `${path}?fieldManager=${MANAGER}&force=true`,
      headers: { "content-type": "application/apply-patch+yaml" },
      body: JSON.stringify(object("v1/Secret", name, { stringData })),
    };
    const { status, body } = await send({ method, path, headers: {}, ...apply });
    if (status === 504 && !signal.aborted) await new Promise((end) => signal.addEventListener("abort", end));
    if (status < 300 || (status === 404 && parseJson(body) !== undefined)) return status < 300 ? body : "";
    throw new Error(`the server answered ${status} to ${JSON.stringify(input)}${isDeleted ? await login() : ""}`);
  };
  const createUser = async (call: CallArgument<JsonObject>): Promise<JsonObject> => {
    await ask("PATCH", call.id, call, call.input);
    return { url: `postgres://${call.id}:${stringAt(call.input, "password")}@db` };
  };
  const quotingVault = async (error: Error): Promise<never> => {
    throw new Error(error.message + (await login(VAULT.name)));
  };
  const grantor = `the owner ${owner.metadata.uid}`;
  return {
    createUser,
    addUser: createUser,
    dropUser: async (call) => {
      // A grant that an orphan deletion has left is nobody's to revoke.
      if (textIn(await ask("GET", `${call.id}-grant`, call), "by") === grantor)
        throw new Error("the user still has a grant");
      await ask("DELETE", call.id, call);
    },
    grant: (call) => ask("PATCH", `${call.id}-grant`, call, { by: grantor }).then(nothing),
    revoke: (call) => ask("DELETE", `${call.id}-grant`, call).then(nothing),
    changePassword: async (call: CallArgument<{ before?: string; now: string }>) => {
      const { before, now } = call.input;
      const present = textIn(await ask("GET", "admin", call), "password");
      // Whoever deletes or edits the Secret is taken to reset the server's password too.
      const isReset = !before || !present || [before, now, present].includes(textFromBase64(BASE64_OF_DRIFT));
      if (!isReset && present !== before && present !== now) throw new Error("it cannot log in");
      await ask("PATCH", "admin", call, { password: now });
    },
    forgetPassword: (call) => ask("DELETE", "admin", call).then(nothing),
    enrol: (call) => ask("PATCH", "enrolment", call, { by: grantor }).then(nothing, quotingVault),
    withdraw: (call) => ask("DELETE", "enrolment", call).then(nothing, quotingVault),
    // These leave nothing behind.
    redeem: (call) => ask("DELETE", "voucher", call).then(nothing),
    vacuum: (call) => ask("DELETE", "garbage", call).then(nothing),
    deregister: (call) => ask("DELETE", "registration", call).then(nothing),
  };
}
