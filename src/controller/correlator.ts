// Keeps an owner's Events few, by the rules of client-go's correlator: repeats are counted, many of one reason are
// combined, and a flood is cut off.
import { shortHash } from "../model/format.js";
import type { ApiObject } from "../model/object.js";
import { asMessage } from "../model/redact.js";
import { refOf } from "../model/ref.js";
import { timestamp } from "../model/time.js";
import type { Notice } from "./notices.js";

/** What has been said about one owner. */
export interface Told {
  /** The latest last. */
  readonly series: readonly Series[];
  /** For each type, when its budget will be whole again. */
  readonly refilledAt: Readonly<Partial<Record<Notice["type"], number>>>;
}

export interface Series {
  /** That of its Event. */
  readonly name: string;
  readonly reason: string;
  readonly at: number;
  readonly count: number;
  readonly isStored: boolean;
}

const REMEMBERED = 32;
const MOST_SIMILAR = 9;
const SIMILAR_MS = 10 * 60_000;
const BURST = 25;
const REFILL_MS = 5 * 60_000;

/** Without an `event`, the notice is only counted. */
export function correlated(
  told: Told | undefined,
  notice: Notice,
  owner: ApiObject,
  now: number,
): { readonly told: Told; readonly event?: ApiObject } {
  const [{ series = [], refilledAt = {} } = {}, { type, reason }] = [told, notice];
  const own = nameFor(owner, notice.message);
  const similar = series.filter((each) => each.reason === reason && each.name !== own && now - each.at < SIMILAR_MS);
  const combined = nameFor(owner, `${type} ${reason}`);
  const isCombined = similar.length >= MOST_SIMILAR || similar.some(({ name }) => name === combined);
  const name = isCombined ? combined : own;
  const { count = 0, isStored = false } = series.find((each) => each.name === name) ?? {};
  const latest = [
    ...series.filter((each) => each.name !== name),
    { name, reason, at: now, count: count + 1, isStored },
  ].slice(-REMEMBERED);
  const spentUntil = Math.max(refilledAt[type] ?? 0, now) + REFILL_MS;
  if (spentUntil - now > BURST * REFILL_MS) return { told: { series: latest, refilledAt } };

  const { namespace = "default", uid } = owner.metadata;
  const event = {
    apiVersion: "v1",
    kind: "Event",
    metadata: { namespace, name },
    involvedObject: { ...refOf(owner), uid },
    source: { component: "kubeplan" },
    reportingComponent: "kubeplan",
    type,
    reason,
    message: asMessage(isCombined ? `(combined from similar events): ${notice.message}` : notice.message),
    firstTimestamp: timestamp(now),
    lastTimestamp: timestamp(now),
    count: count + 1,
  };
  return { told: { series: latest, refilledAt: { ...refilledAt, [type]: spentUntil } }, event };
}

/** An Event's name follows from its text, so a repeat finds it whichever replica has sent it first. */
function nameFor({ metadata: { name, uid } }: ApiObject, text: string): string {
  const stem = name
    .toLowerCase()
    .slice(0, 200)
    .replaceAll(/[^a-z0-9]+/g, "-")
    .replaceAll(/^-|-$/g, "");
  return `${stem || "owner"}.${shortHash(`${uid} ${text}`).slice(0, 16)}`;
}
