// A verdict as text.
import { printable, printableLines } from "../../explain/printable.js";
import type { Verdict } from "../../testing/server/program/examine.js";
import { condensed, logSection } from "../../testing/server/program/story.js";
import type { Coverage } from "../../testing/server/program/types.js";
import type { ReplayCommand } from "./replay.js";

const MAX_LISTED = 12;
const BY_DESIGN = "If this is by design, `kubeplan check --help` lists the flags that say so.";

const counted = (count: number, one: string, many = `${one}s`): string => `${count} ${count === 1 ? one : many}`;

function listed(names: readonly string[]): string {
  const more = names.length - MAX_LISTED;
  return names.slice(0, MAX_LISTED).join(", ") + (more > 0 ? `, and ${more} more` : "");
}

export function explainVerdict(
  { finding, suspicion, obstacle, log, covered, laws }: Verdict,
  seconds: number,
  replay: ReplayCommand,
  isReplay: boolean,
): string {
  const time = `${Math.round(seconds)} s`;
  const summary = `${counted(covered.histories, "history", "histories")} in ${time}`;
  const tried = laws.filter((law) => covered.lawsLeft[law] === undefined);
  let lines = [
    `No bug found: ${summary}.`,
    "",
    `  Laws     ${tried.join(", ") || "none"}`,
    ...explainCoverage(covered),
  ];
  if (isReplay) lines = [`No bug found in the replay, which took ${time}. Nothing else was tried.`, ...doubts(covered)];
  if (obstacle !== undefined) lines = [`The check could not be done. ${obstacle}`, ...logSection(log)];
  if (suspicion !== undefined) lines.push("", ...explainReplay("To replay only the suspicion:", replay));
  if (finding !== undefined) {
    const { law, message, transcript } = finding.violation;
    const story = condensed(transcript).map((line) => `  ${printable(line)}`);
    const when = isReplay
      ? `again in ${time}`
      : `after ${covered.histories === 0 ? time : summary}, and confirmed by a replay`;
    const found = `Found ${when}. To see it again:`;
    const again = ["", BY_DESIGN, ...explainReplay(found, replay)];
    lines = [`Broken: ${law}`, printable(message), "", ...story, ...logSection(log), ...again];
  }
  return printableLines(lines.join("\n"));
}

function explainReplay(heading: string, { text, withheld, hasMaskedArgument }: ReplayCommand): string[] {
  return [
    heading,
    ...withheld.map((name) => `  # The value of ${name} is withheld. Supply it: export ${name}=...`),
    ...(hasMaskedArgument ? ["  # A credential among the arguments is withheld. Supply it in place of ***."] : []),
    `  ${text}`,
  ];
}

const row = (label: string, text: string, isShown = true): string[] =>
  isShown ? [`  ${label.padEnd(8)} ${text}`] : [];

const doubts = ({ unconfirmed }: Coverage): string[] =>
  row("Doubts", `${counted(unconfirmed, "suspicion")} did not show again in a patient replay`, unconfirmed > 0);

function explainCoverage(covered: Coverage): string[] {
  const { fields, fieldsLeft, inert, varying, historiesLeft, silenceMs } = covered;
  const writes = Object.entries(covered.writes);
  const unhit = writes.flatMap(([write, faults]) => (faults.length === 0 ? write : []));
  const faults = Object.entries(covered.faults).map(([kind, count]) => `${count} ${kind}`);
  return [
    ...Object.entries(covered.lawsLeft).map(([law, reason]) => row("", `not tried: ${law}, since ${reason}`)),
    row(
      "Fields",
      `${fields.length} of ${fields.length + fieldsLeft.length} changed${fields.length > 0 ? `: ${listed(fields)}` : ""}`,
    ),
    row("", `no effect was seen of ${listed(inert)}`, inert.length > 0),
    row("Writes", `${writes.length - unhit.length} of ${writes.length} distinct writes were hit by a fault`),
    row("", `not hit: ${listed(unhit)}`, unhit.length > 0),
    row("Faults", faults.join(", ") || "none"),
    row("Learnt", `it is at rest after ${silenceMs} ms of silence`),
    row("", `not compared, since they differ between equal runs: ${listed(varying)}`, varying.length > 0),
    doubts(covered),
    row(
      "Left",
      `${counted(historiesLeft, "aimed history", "aimed histories")} or more; a larger --budget plays them`,
      historiesLeft > 0,
    ),
  ].flat();
}
