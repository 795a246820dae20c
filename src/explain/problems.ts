import { stateOf, type Problem } from "../model/problem.js";
import { describe, type Ref } from "../model/ref.js";
import { indent, paragraphs, styled, type Line, type Style } from "./lines.js";

const MAX_HELD = 5;

const SECTIONS = [
  { title: "Blocked", states: ["blocked"], mark: "!", style: "red" },
  { title: "Waiting", states: ["waiting", "retry"], mark: "…", style: "magenta" },
  { title: "Notes", states: ["note"], mark: "i", style: "cyan" },
] as const;

/** Problems and notes under their headings, the most urgent first. */
export function problemSections(problems: readonly Problem[]): Line[] {
  const sections = SECTIONS.map(({ title, states, mark, style }) => {
    const members = problems.filter((problem) => states.some((state) => state === stateOf(problem)));
    const entries = members.map((problem) => indent(2, problemLines(problem, mark, style)));
    return members.length === 0 ? [] : paragraphs([[[styled("bold", title)]], ...entries]);
  });
  return paragraphs(sections);
}

function problemLines({ code, target, cause, remedy, holds = [] }: Problem, mark: string, style: Style): Line[] {
  const held = holds.length === 0 ? [] : [[styled("dim", `Also holds back ${listOf(holds)}.`)]];
  return [
    [styled(style, mark), " ", styled("bold", describe(target)), "  ", styled(style, `[${code}]`)],
    ...indent(2, [[sentence(cause)], ...held, remedyLine(remedy)]),
  ];
}

export function remedyLine(remedy: string): Line {
  return remedy === "" ? [] : [styled("cyan", "→"), ` ${remedy}`];
}

/** Capitalises only a plain first word: `spec.template` and `managedFields` keep their spelling. */
export function sentence(clause: string): string {
  const text = clause.replace(/^(?!kube|etcd)[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
  return /[.!?]$/.test(text) ? text : `${text}.`;
}

function listOf(refs: readonly Ref[]): string {
  const names = [...new Set(refs.map(describe))];
  const named = names.slice(0, MAX_HELD).join(", ");
  return names.length > MAX_HELD ? `${named} and ${names.length - MAX_HELD} more` : named;
}
