// One call of the reconciler, with the faults applied to its requests.
import type { ApiObject } from "kubeplan";
import type { Outcome, Reply, Request, Send } from "kubeplan/run";
import type { Blueprint, Checkpoint, Fault } from "kubeplan/testing";
import { messageOf } from "../../../src/model/thrown.js";
import { isInterference, passFault, type Interference } from "../../../src/testing/faults/fault.js";
import { oneAtATime } from "../../../src/testing/faults/one-at-a-time.js";
import { REFUSALS } from "../../../src/testing/faults/refusals.js";
import { nameOf } from "../../../src/testing/laws/harm/objects.js";
import { describeOutcome, describeRequest } from "../../../src/testing/laws/transcript.js";
import { CLEAR_SIGHT } from "../../../src/testing/laws/harm/scene.js";
import type { Site } from "./site.js";

export type Reconciler = (owner: ApiObject, send: Send, cached: () => ApiObject[]) => Promise<Outcome>;

export interface Pass {
  readonly owner: ApiObject;
  /** To the oracles, the writes for a second owner are somebody else's. */
  readonly by: "us" | "others";
  readonly faults?: readonly Fault<Blueprint>[];
  readonly interfere?: (fault: Interference<Blueprint>) => Promise<void>;
  /** Set when `owner` is outdated: the state from which it was read. */
  readonly outdated?: Checkpoint | undefined;
}

export async function runPass(site: Site, reconciler: Reconciler, pass: Pass): Promise<Outcome["state"]> {
  const { owner, by, faults = [], interfere, outdated } = pass;
  const { journal, past } = site;
  const lag = passFault(faults, "lagging-cache");
  const earlier = ({ behind }: { behind: number }): Checkpoint => past.at(-2 - behind) ?? past[0]!;
  const cache = outdated ?? (lag && earlier(lag));
  // A real server's reads do not lag, so an earlier state of the mirror answers them, as a client's cache would.
  const readLag = outdated ? undefined : passFault(faults, "lagging-reads");
  let lagging = readLag && site.cluster.fork(earlier(readLag));
  const isEarly = passFault(faults, "slow-controllers") !== undefined;
  const remarks = [
    outdated && "as it was before its last change",
    readLag && "with lagging reads",
    lag && "with a lagging cache",
    isEarly && "ahead of the cluster's controllers",
  ];
  journal.mark([`reconcile ${nameOf(owner)}`, ...remarks.filter((each) => typeof each === "string")].join(", "));
  if (by === "us" && !outdated) journal.mark((witness) => witness.caughtUp());

  const pending = new Set(faults.filter(isInterference));
  const [sent, forbidden] = [{ read: 0, write: 0 }, new Set<string>()];
  let [isBlind, hasCrashed] = [cache !== undefined || lagging !== undefined || isEarly, false];
  let failure: Error | undefined;

  const deliver = async (request: Request, remark = ""): Promise<Reply> => {
    const [write, since] = [describeRequest(request), journal.revision];
    const reply = await site.send(request, by === "us" ? { by, write, isBlind } : { by });
    if (request.method !== "GET") journal.mark(`  ${write} -> ${reply.status}${remark}`, since);
    return reply;
  };
  const serve = async (request: Request): Promise<Reply | undefined> => {
    const on = request.method === "GET" || request.path.includes("dryRun=") ? "read" : "write";
    const at = sent[on]++;
    const due = faults.filter((fault) => "at" in fault && fault.on === on && fault.at === at);
    for (const fault of due.filter(isInterference)) {
      isBlind = pending.delete(fault);
      await interfere?.(fault);
    }
    const has = (kind: string): boolean => due.some((fault) => fault.kind === kind);
    if ((hasCrashed = has("crash"))) return void journal.mark("  crashes");
    const route = `${request.method} ${request.path}`;
    if (has("forbidden")) forbidden.add(route);
    const refusal = forbidden.has(route) ? "forbidden" : (["throttled", "server-error"] as const).find(has);
    if (refusal) {
      journal.mark(`  ${describeRequest(request)} -> ${REFUSALS[refusal].status} (${refusal})`);
      return REFUSALS[refusal];
    }
    if (lagging && request.method === "GET") return lagging.handle(request);
    if (readLag?.catchesUp) lagging = undefined;
    const first = await deliver(request, has("lost-reply") ? " (the reply is lost)" : "");
    const reply = has("duplicate") ? await deliver(request, " (delivered twice)") : first;
    return has("lost-reply") ? undefined : reply;
  };
  // A reconciler swallows what `send` throws, so an error of the test's own is kept for later.
  const send: Send = async (request) => {
    const reply = hasCrashed ? undefined : await serve(request).catch((error: Error) => void (failure ??= error));
    if (reply === undefined) throw new Error("the connection was lost");
    return reply;
  };
  const choices = [...(passFault(faults, "reorder")?.choices ?? [])];
  const choose = choices.length > 0 ? (count: number): number => (choices.shift() ?? 0) % count : undefined;
  const cached = (): ApiObject[] => (cache ? site.cluster.fork(cache) : site.cluster).list();

  const said = await reconciler(structuredClone(owner), oneAtATime(send, choose), cached).catch(messageOf);
  if (failure !== undefined) throw failure;
  await site.catchUp();
  if (!hasCrashed) journal.mark(`  ${typeof said === "string" ? `throws: ${said}` : describeOutcome(said)}`);
  if (by === "us")
    journal.mark((witness) => {
      witness.sight = { ...CLEAR_SIGHT, isBlind, isMisled: isBlind };
      if (!hasCrashed) witness.passEnded(said);
    });
  for (const fault of pending) await interfere?.(fault);
  return typeof said === "string" ? "retry" : said.state;
}
