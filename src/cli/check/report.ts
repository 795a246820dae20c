// A verdict as text.
import { printable, printableLines } from "../../explain/printable.js";
import type { Verdict } from "../../testing/server/program/examine.js";
import { condensed, logSection } from "../../testing/server/program/story.js";
import type { Coverage } from "../../testing/server/program/types.js";

const MAX_LISTED = 12;
const BY_DESIGN = "If this is by design, `kubeplan check --help` lists the flags that say so.";

const counted = (count: number, one: string, many = `${one}s`): string => `${count} ${count === 1 ? one : many}`;

function listed(names: readonly string[]): string {
  const more = names.length - MAX_LISTED;
  return names.slice(0, MAX_LISTED).join(", ") + (more > 0 ? `, and ${more} more` : "");
}

export function explainVerdict(
  { finding, obstacle, log, covered, laws }: Verdict,
  seconds: number,
  replay: string,
): string {
  const summary = `${counted(covered.histories, "history", "histories")} in ${Math.round(seconds)} s`;
  let lines = [`No bug found: ${summary}.`, "", `  Laws     ${laws.join(", ")}`, ...explainCoverage(covered)];
  if (obstacle !== undefined) lines = [`The check could not be done. ${obstacle}`, ...logSection(log)];
  if (finding !== undefined) {
    const { law, message, transcript } = finding.violation;
    const story = condensed(transcript).map((line) => `  ${printable(line)}`);
    const again = ["", BY_DESIGN, `Found after ${summary}, and confirmed by a replay. To see it again:`, `  ${replay}`];
    lines = [`Broken: ${law}`, printable(message), "", ...story, ...logSection(log), ...again];
  }
  return printableLines(lines.join("\n"));
}

function explainCoverage(covered: Coverage): string[] {
  const { fields, fieldsLeft, inert, varying, historiesLeft, unconfirmed, silenceMs } = covered;
  const writes = Object.entries(covered.writes);
  const unhit = writes.flatMap(([write, faults]) => (faults.length === 0 ? write : []));
  const faults = Object.entries(covered.faults).map(([kind, count]) => `${count} ${kind}`);
  const row = (label: string, text: string, isShown = true): string[] =>
    isShown ? [`  ${label.padEnd(8)} ${text}`] : [];
  return [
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
    row("Doubts", `${counted(unconfirmed, "suspicion")} did not show again in a patient replay`, unconfirmed > 0),
    row(
      "Left",
      `${counted(historiesLeft, "aimed history", "aimed histories")} or more; a larger --budget plays them`,
      historiesLeft > 0,
    ),
  ].flat();
}

/** One test case for each law. A search ends at its first finding, so the other laws then count as skipped. */
export function asJunit({ finding, obstacle, laws }: Verdict, suite: string, seconds: number, report: string): string {
  const escaped = (text: string): string =>
    printableLines(text).replaceAll(/[<>&"\uFFFE\uFFFF]/g, (each) => (each > "z" ? "?" : `&#${each.charCodeAt(0)};`));
  const broken = finding?.violation.law;
  const names = obstacle === undefined ? [...new Set([...laws, ...(broken ? [broken] : [])])] : ["check"];
  const outcome = (name: string): string => {
    const [tag, message] = obstacle === undefined ? ["failure", finding?.violation.message] : ["error", obstacle];
    if (message === undefined) return "";
    return obstacle === undefined && name !== broken
      ? "<skipped/>"
      : `<${tag} message="${escaped(message)}">${escaped(report)}</${tag}>`;
  };
  const counts = {
    tests: names.length,
    failures: Number(broken !== undefined),
    errors: Number(obstacle !== undefined),
    skipped: broken === undefined ? 0 : names.length - 1,
    time: seconds.toFixed(3),
  };
  const attributes = Object.entries(counts)
    .map(([name, value]) => `${name}="${value}"`)
    .join(" ");
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${attributes}>`,
    `  <testsuite name="${escaped(suite)}" ${attributes}>`,
    ...names.map(
      (name) => `    <testcase classname="${escaped(suite)}" name="${escaped(name)}">${outcome(name)}</testcase>`,
    ),
    `    <system-out>${escaped(report)}</system-out>`,
    "  </testsuite>",
    "</testsuites>\n",
  ].join("\n");
}
