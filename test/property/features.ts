// Which features were at work in a history, read from what the cluster stored, and how often each pair met.
import { desiredBy } from "kubeplan/testing";
import { IN_THE_SERVER } from "../../src/testing/arbitraries/stateful/outside.js";
import type { Happening } from "../../src/testing/laws/harm/scene.js";

interface Played {
  readonly text: string;
  readonly ours: readonly Happening[];
  /** What each version of the owner wanted. */
  readonly specs: readonly ReturnType<typeof desiredBy>[];
}

const said = (pattern: RegExp) => (played: Played) => pattern.test(played.text);
const wrote = (test: (before: any, after: any) => unknown) => (played: Played) =>
  played.ours.some(({ before, after }) => after !== undefined && test(before, after));
const asked = (field: keyof Played["specs"][number]) => (played: Played) => played.specs.some((each) => each[field]);
const isManagedBy = (object: any, pattern: RegExp) =>
  object?.metadata.managedFields?.some(({ manager }: any) => pattern.test(manager));
const isPassword = (object: any) => object.metadata.annotations?.["kubeplan/generated"] !== undefined;
const takesOver = (pattern: RegExp) =>
  wrote((before, after) => isManagedBy(before, pattern) && !isManagedBy(after, pattern));

export const FEATURES = {
  derive: asked("derive"),
  hold: (played) =>
    said(/\(held\)/)(played) || wrote((_, after) => JSON.stringify(after.status)?.includes('"Held"'))(played),
  refusal: said(/\(declined\)/),
  generated: wrote((_, after) => isPassword(after)),
  rotation: wrote((before, after) => before && isPassword(after) && before.data?.password !== after.data?.password),
  passed: said(/an expiry/),
  "run-once": wrote((_, after) => after.metadata.annotations?.["kubeplan/run-once"]),
  rollouts: ({ specs }) =>
    specs.some(({ rollouts, objects }) => rollouts && objects.some(({ kind }) => kind === "StatefulSet")),
  finalize: asked("finalize"),
  pause: asked("paused"),
  stamps: asked("stamps"),
  contributions: wrote((_, after) =>
    Object.keys(after.metadata.annotations ?? {}).some((key) => key.startsWith("kubeplan/ledger")),
  ),
  growth: wrote(
    (before, after) =>
      after.kind === "PersistentVolumeClaim" &&
      before &&
      before.spec.resources.requests.storage !== after.spec.resources.requests.storage,
  ),
  replacement: ({ ours }) =>
    ours.some(
      ({ key, before, after }, index) =>
        before && (!after || after.metadata.deletionTimestamp) && ours[index + 1]?.key === key,
    ),
  adoption: takesOver(/^(?:helm|kubectl-client-side-apply)$/),
  retirement: takesOver(/^former$/),
  calls: wrote((_, after) => IN_THE_SERVER.test(after.metadata.name)),
  inheritance: said(/on members and pods/),
  background: said(/deleted in the background/),
  foreground: said(/deleted in the foreground/),
  orphan: said(/deleted with the orphan policy/),
  "created again": said(/is created again/),
  scale: said(/somebody else scales/),
  restart: said(/somebody else restarts/),
  expand: said(/somebody else expands/),
  label: said(/somebody else labels/),
  delete: said(/somebody else deletes/),
  "bad render": said(/the render (?:throws|is empty|is bare|has only)/),
  lag: said(/lagging|before its last change|fall silent/),
  crash: said(/^ {2}crashes$/m),
} satisfies Record<string, (played: Played) => unknown>;

export type Feature = keyof typeof FEATURES;

const NAMES = Object.keys(FEATURES) as Feature[];

export function featuresOf(transcript: readonly string[], happenings: readonly Happening[]): Feature[] {
  const specs = happenings.flatMap(({ by, after }) => {
    const isOwner = by === "others" && after?.metadata.name === "one";
    return isOwner ? [desiredBy({ ...after, metadata: { ...after.metadata, annotations: {} } })] : [];
  });
  const played = { text: transcript.join("\n"), ours: happenings.filter(({ by }) => by === "us"), specs };
  return NAMES.filter((name) => FEATURES[name](played));
}

/** A triangle of pairs, in histories per thousand. The last figure of a row is that feature's own. */
export function pairTable(histories: readonly (readonly Feature[])[]): string {
  const rate = (one: Feature, other: Feature): number =>
    (1000 * histories.filter((each) => each.includes(one) && each.includes(other)).length) / histories.length;
  const cell = (text: string | number): string => String(text).padStart(4);
  const rows = NAMES.map((one, row) =>
    NAMES.slice(0, row + 1).map((other) => ({ one, other, rate: rate(one, other) })),
  );
  const rarest = rows
    .flat()
    .toSorted((a, b) => a.rate - b.rate)
    .slice(0, 3);
  return [
    `Of every 1,000 histories, how many had both features (${histories.length} were played):`,
    " ".repeat(18) + NAMES.map((_, index) => cell(index + 1)).join(""),
    ...rows.map(
      (row, index) =>
        `${cell(index + 1)} ${NAMES[index]!.padEnd(13)}${row.map((each) => cell(Math.floor(each.rate))).join("")}`,
    ),
    `The rarest: ${rarest.map((each) => `${each.one} with ${each.other} (${each.rate.toFixed(1)})`).join(", ")}.`,
  ].join("\n");
}
