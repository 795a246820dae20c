// A verdict as JUnit XML.
import { printableLines } from "../../explain/printable.js";
import type { Verdict } from "../../testing/server/program/examine.js";

interface Case {
  readonly name: string;
  /** Absent if it passed. */
  readonly outcome?: "failure" | "error" | "skipped";
  readonly message?: string;
}

/** One test case for each law. A search ends at its first finding, so the other laws then count as skipped. */
export function asJunit(verdict: Verdict, suite: string, seconds: number, report: string): string {
  const { finding, obstacle, laws, covered } = verdict;
  if (obstacle !== undefined)
    return xmlOf([{ name: "check", outcome: "error", message: obstacle }], suite, seconds, report);
  const cases = [...new Set([...laws, finding?.violation.law ?? []].flat())].map((name): Case => {
    if (name === finding?.violation.law) return { name, outcome: "failure", message: finding.violation.message };
    const message = finding ? "the search ended at its first finding" : covered.lawsLeft[name];
    return message === undefined ? { name } : { name, outcome: "skipped", message };
  });
  return xmlOf(cases, suite, seconds, report);
}

export function unfinishedJunit(suite: string): string {
  const message = "The check was stopped before it had a verdict.";
  return xmlOf([{ name: "check", outcome: "error", message }], suite, 0, message);
}

const escaped = (text: string): string =>
  printableLines(text).replaceAll(/[<>&"\uFFFE\uFFFF]/g, (each) => (each > "z" ? "?" : `&#${each.charCodeAt(0)};`));

function xmlOf(cases: readonly Case[], suite: string, seconds: number, report: string): string {
  const count = (wanted: Case["outcome"]): number => cases.filter(({ outcome }) => outcome === wanted).length;
  const attributes = `tests="${cases.length}" failures="${count("failure")}" errors="${count("error")}" skipped="${count("skipped")}" time="${seconds.toFixed(3)}"`;
  const element = ({ name, outcome, message = "" }: Case): string => {
    const ending = outcome === "skipped" ? "/>" : `>${escaped(report)}</${outcome}>`;
    const content = outcome === undefined ? "" : `<${outcome} message="${escaped(message)}"${ending}`;
    return `    <testcase classname="${escaped(suite)}" name="${escaped(name)}">${content}</testcase>`;
  };
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${attributes}>`,
    `  <testsuite name="${escaped(suite)}" ${attributes}>`,
    ...cases.map(element),
    `    <system-out>${escaped(report)}</system-out>`,
    "  </testsuite>",
    "</testsuites>\n",
  ].join("\n");
}
