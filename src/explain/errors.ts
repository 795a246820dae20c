import type { InputError } from "../model/decode/input-error.js";
import { indent, paragraphs, render, styled, type Line, type TextOptions } from "./lines.js";
import { remedyLine, sentence } from "./problems.js";

/** What is wrong with the input, where, and what to do about it. */
export function explainErrors(errors: readonly InputError[], options: TextOptions = {}): string {
  return render(errorLines(errors), options);
}

export function explainWarning(warning: InputError, options: TextOptions): string {
  return render(diagnosticLines("warning", warning), options);
}

export function errorLines(errors: readonly InputError[]): Line[] {
  return paragraphs(errors.map((error) => diagnosticLines("error", error)));
}

function diagnosticLines(level: "error" | "warning", error: InputError): Line[] {
  const { at, object, field, cause, remedy } = error;
  const subject = [at.join(" and "), object, field].filter(Boolean).join(": ");
  const label = styled(level === "error" ? "red" : "yellow", `${level}:`);
  if (subject === "") return [[label, ` ${sentence(cause)}`], ...indent(2, [remedyLine(remedy)])];
  return [[label, " ", styled("bold", subject)], ...indent(2, [[sentence(cause)], remedyLine(remedy)])];
}
