// The outside calls that the stateful application derives. outside.ts has their functions.
import { call, hold, type Live } from "../../../model/live.js";
import { core } from "../shapes.js";
import { allShards, member, shardCount, VAULT, type Application, type Derived } from "./workloads.js";

const DAY_MS = 86_400_000;
export const VOUCHER = "r4w-voucher-t7k";

/** What a function that returns before its calls has to hold. */
export function heldForCalls({ name, users = {} }: Application): Derived[] {
  const owners = Object.keys(users).filter((id) => users[id] === "owner");
  return owners.map((id) => hold(core("Secret", `${name}-${id}`), "the user is being created"));
}

export function callsOf(app: Application, live: Live<unknown>, password: string | undefined): Derived[] {
  const { name, users = {}, upkeep } = app;
  const after = allShards(name).slice(0, app.callsNeedShard ? 1 : Math.min(1, shardCount(app)));
  if (app.callsOnceReady && after.some((each) => live.readiness(each).state !== "current")) return [];
  const created = Object.entries(users).flatMap(([id, role]): Derived[] => {
    const user = call(app.makesUsersWith ?? "createUser", {
      id,
      input: { role: `as-${role}`, password },
      after,
      ...(!app.retainsUsers && { undo: "dropUser" }),
    });
    if (role !== "owner") return [user];
    const [url, secret] = [live.result<{ url: string }>(user)?.value.url, `${name}-${id}`];
    if (url === undefined) return [user, ...(app.holdsForUsers ? heldForCalls(app) : [])];
    if (app.testsResult === "type" && typeof url !== "string") return [user];
    if (app.testsResult === "pattern" && !/^postgres(?:ql)?:/.test(url)) return [user];
    return [
      user,
      call("grant", { id, after, undo: "revoke" }),
      member(app, "v1/Secret", secret, { stringData: { url } }),
    ];
  });
  if (upkeep === "vacuum") return [...created, call("vacuum", { after, everyMs: DAY_MS })];
  if (upkeep === "enrolment")
    return [...created, ...(live.get(VAULT) ? [call("enrol", { after, undo: "withdraw" })] : [])];
  if (upkeep === "voucher") {
    const redeem = call("redeem", { input: VOUCHER, after });
    const receipt = hold(core("ConfigMap", `${name}-receipt`), `${VOUCHER} is yet to be redeemed`);
    // The oracles only guess at readiness, so they could not tell when a hold behind that is due.
    const isBehindReadiness = app.callsOnceReady || app.connection === "once-ready";
    return [...created, redeem, ...(live.result(redeem) || isBehindReadiness ? [] : [receipt])];
  }
  if (upkeep === undefined || password === undefined) return created;
  const before = live.previous({ secret: `${name}-password`, key: "password" });
  return [...created, call("changePassword", { input: { before, now: password }, after, undo: "forgetPassword" })];
}
