// The reads of a controller itself: the discovery of kinds, and the lists and watches of its informers.
import { isLeft, isRight, left, right, type Either } from "fp-ts/lib/Either.js";
import { numberAt, objectAt, parseJson, stringAt } from "../model/json/json.js";
import { builtinKind } from "../model/kinds/builtin.js";
import type { Kind } from "../model/kinds/kind.js";
import { shortened } from "../model/redact.js";
import { groupOf, versionOf, type Ref } from "../model/ref.js";
import type { Request, StreamedReply } from "../model/send.js";
import { messageOf } from "../model/thrown.js";
import { GroupDiscovery } from "../run/discover.js";
import { fetchAll, fetchPage } from "../run/fetch.js";
import type { Machine } from "../run/machine.js";
import { failureOf, type Failure } from "../run/replies.js";
import { watchRequest } from "../run/requests.js";
import type { Listed } from "../snapshot/coverage.js";
import { readWatch, type Watch, type WatchEvent } from "../snapshot/watch.js";
import { unreadableObject } from "./cache.js";
import type { Command, Ending, Event } from "./protocol.js";

/** Without a version in `apiVersion`, any will do. */
export function* discovering({ apiVersion, kind }: Pick<Ref, "apiVersion" | "kind">): Machine<Either<Ending, Kind>> {
  const builtin = builtinKind(apiVersion, kind);
  if (builtin !== undefined) return right(builtin);
  const [discovery, version] = [new GroupDiscovery(), versionOf(apiVersion) || undefined];
  const { answer, kinds } = yield* discovery.discover({ group: groupOf(apiVersion), version, kind });
  const found = kinds.find((each) => version === undefined || each.apiVersion === apiVersion);
  if (found !== undefined) return right(found);
  return left(
    answer.failure === undefined
      ? { status: 404, message: "the server does not serve it. Install its CRD" }
      : { status: 0, message: `its discovery failed: ${answer.failure}` },
  );
}

export function scopeOf(watch: Watch): Listed {
  const scope = readWatch(watch);
  if (isRight(scope)) return scope.right;
  throw new Error(scope.left[0].cause);
}

function endingOf({ status, unconfirmed, message, retryAfterMs }: Failure): Ending {
  // A reply of 200 that is no list must not pass for a watch that has ended as it should.
  return { status: unconfirmed || status < 400 ? 0 : status, message: shortened(message), retryAfterMs };
}

export function* listing({
  do: verb,
  key,
  serial,
  source,
}: Extract<Command, { do: "list" | "check" }>): Machine<Event> {
  const { follows, watch } = source;
  if (follows === "discovery") {
    const kind = yield* discovering(watch);
    return isLeft(kind)
      ? { type: "closed", key, serial, ...kind.left }
      : { type: "discovered", key, serial, kind: kind.right };
  }
  const [scope, resource] = [scopeOf(watch), watch.resource ?? ""];
  // No object has this name, so the check costs the server next to nothing.
  const list = yield* verb === "check"
    ? fetchPage({ ...scope, name: "kubeplan-check" }, resource, { limit: 1, form: "metadata" })
    : fetchAll(scope, resource, follows);
  if (isLeft(list)) return { type: "closed", key, serial, ...endingOf(list.left) };
  const { objects, unreadable, resourceVersion = "" } = list.right;
  if (verb === "check") return { type: "checked", key, serial, resourceVersion };
  const ignored = unreadable.map(({ item, error }) => unreadableObject(item, error));
  return { type: "listed", key, serial, objects, unreadable: ignored, resourceVersion };
}

export function requestFor({
  source: { follows, watch },
  resourceVersion,
  seconds,
}: Extract<Command, { do: "watch" }>): Request {
  return watchRequest(
    scopeOf(watch),
    watch.resource ?? "",
    resourceVersion,
    seconds,
    follows === "metadata" ? follows : "objects",
  );
}

const EVENT_TYPES = ["ADDED", "MODIFIED", "DELETED", "BOOKMARK"];

/** Hands over each event of a watch, and returns how it ended. */
export async function readEvents(
  { status, headers, body }: StreamedReply,
  take: (event: WatchEvent) => void,
): Promise<Ending> {
  let rest = "";
  for await (const chunk of untilCut(body)) {
    const lines = status === 200 ? chunk.split("\n") : [chunk];
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    for (const line of lines.filter((each) => each.trim() !== "")) {
      const event = parseJson(line);
      const [type = "", object] = [stringAt(event, "type"), objectAt(event, "object")];
      if (type === "ERROR")
        return endingOf(failureOf({ status: numberAt(object, "code") ?? 0, body: JSON.stringify(object ?? {}) }));
      if (!EVENT_TYPES.includes(type) || object === undefined)
        return { status: 0, message: "it sent something that is no event" };
      take({ type, object });
    }
  }
  return status === 200
    ? { status, message: "it ended at once" }
    : endingOf(failureOf({ status, headers, body: rest }));
}

/** A watch that a proxy has cut is resumed like one that the server has ended. Half an event is dropped, and comes again. */
async function* untilCut(body: AsyncIterable<string>): AsyncIterable<string> {
  try {
    yield* body;
  } catch {
    return;
  }
}

export const failedWith = (error: unknown): Ending => ({ status: 0, message: messageOf(error) });
