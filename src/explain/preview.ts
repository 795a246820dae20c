// What new code would do to a whole fleet, with equal changes told once.
import { NONE, sorted } from "../model/json/json.js";
import { isSecret } from "../model/object.js";
import { groupBy, sortedBy } from "../model/order.js";
import type { OwnerPreview } from "../model/outcome.js";
import { stateOf, type Problem } from "../model/problem.js";
import { describe, refOf, type Ref } from "../model/ref.js";
import { isUndo, type Change, type Step } from "../model/step.js";
import { categoryOf } from "./categories.js";
import { count, indent, paragraphs, render, styled, type Line, type Style, type TextOptions } from "./lines.js";
import { sentence } from "./problems.js";
import { changeOf, restartLine } from "./restarts.js";

const SECTIONS = {
  deletes: { title: "Deletes", style: "red" },
  blocked: { title: "Blocked", style: "red" },
  restarts: { title: "Restarts", style: "red" },
  unknown: { title: "Not fully previewed, so more may restart or be deleted", style: "red" },
  waiting: { title: "Waiting", style: "magenta" },
  changes: { title: "Other changes", style: "yellow" },
} as const satisfies Record<string, { title: string; style: Style }>;

/** One thing that would happen to an owner. `line` names no object, so that it is equal for other owners. */
export interface Finding {
  readonly section: keyof typeof SECTIONS;
  readonly line: Line;
  /** What is particular to this owner. */
  readonly detail?: string;
}

export const SECTION_NAMES = Object.keys(SECTIONS);

const MAX_OWNERS = 5;

/** The result of `previewController` as text. Equal changes are grouped, and deletes and blocked owners come first. */
export function explainPreview(
  {
    owners,
    unserved = NONE,
  }: { readonly owners: readonly OwnerPreview[]; readonly unserved?: readonly Pick<Ref, "apiVersion" | "kind">[] },
  options: TextOptions = {},
): string {
  const found = owners.flatMap((each) =>
    findingsOf(each).map((finding) => ({ ...finding, owner: describe(refOf(each.owner)) })),
  );
  const sections = Object.entries(SECTIONS).map(([name, { title, style }]) => {
    const alike = groupBy(
      found.filter(({ section }) => section === name),
      ({ line }) => render([line], {}),
    );
    const groups = sortedBy([...alike], ([text]) => text)
      .map(([, all]) => ({ all, names: sorted(all.map(({ owner }) => owner)) }))
      .toSorted((left, right) => right.names.length - left.names.length);
    const lines = groups.flatMap(({ all, names }): Line[] => {
      const [{ line, detail }] = all;
      const more = names.length > MAX_OWNERS ? ` and ${names.length - MAX_OWNERS} more` : "";
      const example: Line[] = detail === undefined ? [] : [[all.length > 1 ? "For example: " : "", detail]];
      return [
        [styled(style, `${count(names.length, "owner")}:`), " ", ...line],
        ...indent(2, [[styled("dim", names.slice(0, MAX_OWNERS).join(", ") + more)], ...example]),
      ];
    });
    return lines.length === 0 ? [] : paragraphs([[[styled("bold", title)]], indent(2, lines)]);
  });
  const ownersIn = (name?: Finding["section"]): number =>
    new Set(found.filter(({ section }) => section === (name ?? section)).map(({ owner }) => owner)).size;
  const summary: Line =
    found.length === 0
      ? [styled("green", "No changes"), ` for ${count(owners.length, "owner")}.`]
      : [
          styled("bold", `${count(owners.length, "owner")}:`),
          ` ${ownersIn("deletes")} with deletes, ${ownersIn("blocked")} blocked, ${ownersIn("restarts")} with restarts,`,
          ownersIn("unknown") === 0 ? "" : ` ${ownersIn("unknown")} not fully previewed,`,
          ` ${owners.length - ownersIn()} unchanged.`,
        ];
  const missing = unserved.map(({ apiVersion, kind }): Line => [
    styled("red", `${kind} in ${apiVersion} is not served`),
    ", so no owner of it is previewed.",
  ]);
  return render(paragraphs([...sections, missing, [summary]]), options);
}

/** Nothing for an owner that would only get bookkeeping and a status. */
export function findingsOf({ outcome, plan, later = NONE, unknown = NONE }: OwnerPreview): readonly Finding[] {
  if (outcome.state === "invalid") {
    const [{ object, field, cause }] = outcome.errors;
    const detail = sentence([object, field, cause].filter(Boolean).join(": "));
    return [{ section: "blocked", line: ["the owner or its render is invalid"], detail }];
  }
  if (outcome.state === "retry")
    return [{ section: "blocked", line: ["the cluster could not be read"], detail: sentence(outcome.cause) }];
  const isPaused = outcome.problems.some(({ code }) => code === "paused");
  return [
    ...outcome.problems.map(problemFinding),
    ...(plan?.steps ?? NONE).flatMap(stepFindings),
    ...later.flatMap((step) => laterFindings(step, isPaused ? "once the pause ends" : "after a wait")),
    ...unknown.map(({ target, cause }): Finding => ({
      section: "unknown",
      line: [styled("bold", target.kind), ` ${cause}`],
      detail: describe(target),
    })),
  ];
}

function laterFindings(
  { action, target, reason, restarts }: NonNullable<OwnerPreview["later"]>[number],
  when: string,
): readonly Finding[] {
  const stops: readonly Finding[] = restarts
    ? [{ section: "restarts", line: [`${when}, `, ...restartLine(target.kind, restarts)] }]
    : [];
  if (action === "call") return [{ section: "deletes", line: [`${when}, a call is undone`], detail: sentence(reason) }];
  const line = [`${when}, `, styled("bold", target.kind), " is deleted"];
  return action === "delete"
    ? [{ section: "deletes", line, detail: `${describe(target)}: ${reason}` }, ...stops]
    : stops;
}

function problemFinding(problem: Problem): Finding {
  const section = stateOf(problem) === "waiting" ? "waiting" : "blocked";
  const { code, target, cause } = problem;
  return { section, line: [styled("bold", target.kind), ` [${code}]`], detail: `${describe(target)}: ${cause}` };
}

function stepFindings(step: Step): readonly Finding[] {
  const { restarts, target, reason } = step;
  const about = (what: string): Line => [styled("bold", target.kind), ` ${what}`];
  const stops: readonly Finding[] = restarts ? [{ section: "restarts", line: restartLine(target.kind, restarts) }] : [];
  if (step.action === "delete") {
    const line = about(step.replacement ? "is deleted and created again" : "is deleted");
    return [{ section: "deletes", line, detail: `${describe(target)}: ${reason}` }, ...stops];
  }
  if (restarts || step.action === "status" || categoryOf(step) === "quiet") return stops;
  // An undo takes away what a call has made, such as a user with its data.
  if (step.action === "call" && isUndo(step))
    return [{ section: "deletes", line: [`a call is undone with ${step.name}`], detail: sentence(reason) }];
  if (step.action === "call") return [{ section: "changes", line: [`the call ${step.name} is made`] }];
  if (step.action === "create") return [{ section: "changes", line: about("is created") }];
  const lost = step.action === "update" && isSecret(target) ? step.changes.filter(isLostKey) : NONE;
  if (lost.length > 0) return [{ section: "deletes", line: about(`loses ${lost.map(({ path }) => path).join(", ")}`) }];
  if (step.action === "patch" && step.purpose === "release")
    return [{ section: "changes", line: about("leaves the set, and stays in the cluster") }];
  if (step.action === "patch" && step.purpose === "fold")
    return [{ section: "changes", line: about("has its managedFields rewritten") }];
  const fields = "changes" in step ? step.changes.map(({ path }) => path) : NONE;
  const line = about(fields.length === 0 ? "is written, and keeps its values" : `is updated: ${changeOf(fields)}`);
  return [{ section: "changes", line }];
}

function isLostKey({ op, path }: Change): boolean {
  return op === "remove" && /^data\b/.test(path);
}
