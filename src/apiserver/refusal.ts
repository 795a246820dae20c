import type { Kind } from "../model/kinds/kind.js";
import { formatGroupKind } from "../model/ref.js";
import type { Cause, Refusal } from "./request.js";

export function refuse(status: number, reason: string, message: string, causes: readonly Cause[] = []): Refusal {
  return { outcome: "refused", status, reason, message, causes };
}

/** An object can have a field called `outcome`, but a refusal has no `metadata`. */
export function isRefusal(value: object): value is Refusal {
  return "outcome" in value && value.outcome === "refused" && !("metadata" in value);
}

/** `deployments.apps "web"`, as the server's messages name an object. */
export function resourceName({ plural, kind, group }: Kind, name: string): string {
  return `${formatGroupKind({ group, kind: plural ?? kind })} "${name}"`;
}

export const badRequest = (message: string): Refusal => refuse(400, "BadRequest", message);

export const notFound = (kind: Kind, name: string): Refusal =>
  refuse(404, "NotFound", `${resourceName(kind, name)} not found`);

export const conflict = (kind: Kind, name: string, why: string): Refusal =>
  refuse(409, "Conflict", `Operation cannot be fulfilled on ${resourceName(kind, name)}: ${why}`);

export const preconditionFailed = (kind: Kind, name: string, field: string, sent?: string, actual?: string): Refusal =>
  conflict(kind, name, `Precondition failed: ${field} in precondition: ${sent}, ${field} in object meta: ${actual}`);

export const stale = (kind: Kind, name: string): Refusal =>
  conflict(kind, name, "the object has been modified; please apply your changes to the latest version and try again");

export function invalid(kind: Kind, name: string, causes: readonly Cause[]): Refusal {
  const details = causes.map(({ field, message }) => `${field}: ${message}`).join(", ");
  const message = `${formatGroupKind(kind)} "${name}" is invalid: ${causes.length > 1 ? `[${details}]` : details}`;
  return refuse(422, "Invalid", message, causes);
}

const causeOf =
  (reason: string, label: string) =>
  (field: string, detail?: string): Cause => ({ reason, field, message: detail ? `${label}: ${detail}` : label });

export const invalidValue = causeOf("FieldValueInvalid", "Invalid value");
export const wrongType = causeOf("FieldValueTypeInvalid", "Invalid value");
export const forbidden = causeOf("FieldValueForbidden", "Forbidden");
export const required = causeOf("FieldValueRequired", "Required value");
export const duplicate = causeOf("FieldValueDuplicate", "Duplicate value");
export const unsupported = causeOf("FieldValueNotSupported", "Unsupported value");
export const missing = causeOf("FieldValueNotFound", "Not found");
export const tooLong = causeOf("FieldValueTooLong", "Too long");
export const tooMany = causeOf("FieldValueTooMany", "Too many");
