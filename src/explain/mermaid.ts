import { describe } from "../model/ref.js";
import type { Plan, Step } from "../model/step.js";
import { categoryOf, verbOf, type Category } from "./categories.js";
import { printable } from "./printable.js";

const CLASSES: Readonly<Record<Category | "held", string>> = {
  create: "fill:#dafbe1,stroke:#1a7f37,color:#1f2328",
  update: "fill:#fff8c5,stroke:#9a6700,color:#1f2328",
  delete: "fill:#ffebe9,stroke:#cf222e,color:#1f2328",
  quiet: "fill:#f6f8fa,stroke:#d1d9e0,color:#59636e",
  held: "fill:#ffffff,stroke:#cf222e,color:#cf222e,stroke-dasharray:4 3",
};

/** A plan as a Mermaid flowchart, in which an arrow leads from a step to one that waits for it. It shows no values. */
export function toMermaid({ steps, blocked }: Plan): string {
  const nodes = new Map(steps.map((step, index) => [step.id, { step, name: `s${index}` }]));
  const arrows = [...nodes.values()].flatMap(({ step, name }) => {
    const implied = new Set(step.after.flatMap((id) => nodes.get(id)?.step.after ?? []));
    const direct = step.after.filter((id) => !implied.has(id)).flatMap((id) => nodes.get(id) ?? []);
    return direct.map((earlier) => `${earlier.name} --> ${name}`);
  });
  const statements = [
    ...[...nodes.values()].map(({ step, name }) => stepNode(name, step)),
    ...blocked.map(({ code, target }, index) => `p${index}{{${label(code, describe(target))}}}:::held`),
    ...(steps.length + blocked.length === 0 ? ['none(["No changes"]):::quiet'] : []),
    ...arrows,
    ...Object.entries(CLASSES).map(([name, style]) => `classDef ${name} ${style}`),
  ];
  return ["flowchart LR", ...statements.map((statement) => `  ${statement}`)].join("\n");
}

function stepNode(name: string, step: Step): string {
  const category = categoryOf(step);
  const text = label(verbOf(step), describe(step.target));
  return category === "quiet" ? `${name}([${text}]):::quiet` : `${name}[${text}]:::${category}`;
}

/** Labels may hold HTML, Markdown, icons and directives, so all but the plainest characters become entity codes. */
function label(heading: string, subject: string): string {
  const escape = (text: string): string =>
    printable(text).replace(/[^\p{L}\p{N} ./-]|(?<=direction) /gu, (character) => `#${character.codePointAt(0)};`);
  return `"${escape(heading)}<br>${escape(subject)}"`;
}
