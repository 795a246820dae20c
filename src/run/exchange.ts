// Sends one request, and makes sure that the answer is the API server's last word.
import { listAt, parseJson, stringAt } from "../model/json/json.js";
import type { Request } from "../model/send.js";
import { poll, send, type Answer, type Machine } from "./machine.js";
import { isStatus, mayStillBeCarriedOut, retryAfter } from "./replies.js";
import { getPath } from "./requests.js";

/** Discovery follows the creation or deletion of a CRD within this time. */
export const DISCOVERY_LAG_MS = 300;

export function* exchange(request: Request): Machine<Answer> {
  const answer = yield* sendPatiently(request);
  const api = answer.status === 404 && !isStatus(answer) ? API_PATH.exec(request.path) : null;
  if (api === null) return answer;
  // The server gives a bare 404 for a path that it does not serve, and so does a proxy that has lost its way.
  const isConfirmed = yield* poll(DISCOVERY_LAG_MS, () => isUnserved(api), Boolean);
  return isConfirmed ? answer : { ...answer, unconfirmed: true };
}

const RETRIES_WHEN_ASKED = 10;
const RETRIES_UNASKED = 3;
const LONGEST_PAUSE_MS = 5000;

/** Sends again while the server asks for a short pause. A longer one is left to the caller's queue. */
function* sendPatiently(request: Request): Machine<Answer> {
  for (let retries = 0; ; retries++) {
    const answer = yield* send(request);
    const ms = pauseBeforeRepeat(request, answer, retries);
    if (ms === undefined || ms > LONGEST_PAUSE_MS) return answer;
    yield { do: "sleep", ms, idle: false };
  }
}

/** A write that may still be carried out is not repeated, because the plan has to learn that it may be. */
function pauseBeforeRepeat({ method }: Request, answer: Answer, retries: number): number | undefined {
  const { status, wasCut, aborted } = answer;
  if (aborted || (method !== "GET" && mayStillBeCarriedOut(answer))) return undefined;
  const asked = status === 429 || status >= 500 ? retryAfter(answer) : undefined;
  if (asked !== undefined) return retries < RETRIES_WHEN_ASKED ? asked : undefined;
  return (status === 429 || wasCut) && retries < RETRIES_UNASKED ? 250 * 2 ** retries : undefined;
}

const API_PATH = /^(\/api|\/apis\/([^/?]+))(?:\/([^/?]+)(?:(?:\/namespaces\/[^/]+)?\/([^/?]+))?)?(?:[/?]|$)/;

/** Whether a discovery document shows that the server has no such group, version or resource. */
function* isUnserved([, root, group, version, resource]: RegExpExecArray): Machine<boolean> {
  if (resource !== undefined) {
    const answer = yield* sendPatiently(getPath(`${root}/${version}`));
    const resources = parseJson(answer.body);
    if (stringAt(resources, "kind") === "APIResourceList")
      return !listAt(resources, "resources").some((each) => stringAt(each, "name") === resource);
    if (answer.status === 404 && isStatus(answer)) return true;
  }
  if (group === undefined) return version !== "v1";
  const groups = parseJson((yield* sendPatiently(getPath("/apis"))).body);
  const listed = listAt(groups, "groups").find((each) => stringAt(each, "name") === group);
  const versions = listAt(listed, "versions").map((each) => stringAt(each, "version"));
  return stringAt(groups, "kind") === "APIGroupList" && !(version ? versions.includes(version) : listed);
}
