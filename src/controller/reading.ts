// The reads of a controller itself: the discovery of its kind, and the lists and watches of its informers.
import { isLeft, isRight } from "fp-ts/lib/Either.js";
import { builtinKind } from "../model/kinds/builtin.js";
import type { Kind } from "../model/kinds/kind.js";
import { numberAt, parseJson, stringAt } from "../model/json/json.js";
import type { ApiObject } from "../model/object.js";
import { groupOf, versionOf } from "../model/ref.js";
import type { Request, StreamedReply } from "../model/send.js";
import { GroupDiscovery } from "../run/discover.js";
import { fetchPage } from "../run/fetch.js";
import type { Machine } from "../run/machine.js";
import { failureOf } from "../run/replies.js";
import { watchRequest } from "../run/requests.js";
import type { Listed } from "../snapshot/coverage.js";
import { readWatch, type Watch, type WatchEvent } from "../snapshot/watch.js";
import type { Command, Event } from "./protocol.js";
import type { OwnerKind } from "./types.js";

const PAGE_SIZE = 500;

export function* discovering({ apiVersion, kind }: OwnerKind["kind"]): Machine<Kind> {
  const builtin = builtinKind(apiVersion, kind);
  if (builtin !== undefined) return builtin;
  const { answer, kinds } = yield* new GroupDiscovery().discover({
    group: groupOf(apiVersion),
    version: versionOf(apiVersion),
    kind,
  });
  const found = kinds.find((each) => each.apiVersion === apiVersion);
  if (found !== undefined) return found;
  const why =
    answer.failure === undefined
      ? "the server does not serve it. Install its CRD"
      : `its discovery failed: ${answer.failure}`;
  throw new Error(`startController: ${kind} in ${apiVersion} cannot be watched, because ${why}.`);
}

function scopeOf(watch: Watch): Listed {
  const scope = readWatch(watch);
  if (isRight(scope)) return scope.right;
  throw new Error(scope.left[0].cause);
}

export function* listing({ key, serial, watch }: Extract<Command, { do: "list" }>): Machine<Event> {
  const objects: ApiObject[] = [];
  for (let token: string | undefined; ;) {
    const page = yield* fetchPage(scopeOf(watch), watch.resource ?? "", PAGE_SIZE, token);
    if (isLeft(page))
      return {
        type: "closed",
        key,
        serial,
        status: page.left.unconfirmed ? 0 : page.left.status,
        message: page.left.message,
      };
    for (const object of page.right.objects) objects.push(object);
    const { next, resourceVersion = "" } = page.right;
    if (next === undefined) return { type: "listed", key, serial, objects, resourceVersion };
    token = next;
  }
}

export function requestFor({ watch, resourceVersion, seconds }: Extract<Command, { do: "watch" }>): Request {
  return watchRequest(scopeOf(watch), watch.resource ?? "", resourceVersion, seconds);
}

/** Hands over each event of a watch, and returns how it ended. */
export async function readEvents(
  { status, body }: StreamedReply,
  take: (event: WatchEvent) => void,
): Promise<{ status: number; message: string }> {
  let rest = "";
  for await (const chunk of body) {
    const lines = status === 200 ? chunk.split("\n") : [chunk];
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    for (const line of lines.filter((each) => each.trim() !== "")) {
      const event = parseJson(line);
      const type = stringAt(event, "type");
      if (type === undefined) return { status: 0, message: "it sent something that is no event" };
      if (type === "ERROR")
        return {
          status: numberAt(event, "object", "code") ?? 0,
          message: stringAt(event, "object", "message") ?? "no message",
        };
      take(event as unknown as WatchEvent);
    }
  }
  return { status, message: status === 200 ? "it ended at once" : failureOf({ status, body: rest }).message };
}
