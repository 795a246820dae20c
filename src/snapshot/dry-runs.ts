// A question that only the server can answer: what would it do with this write?
import type { Either } from "fp-ts/lib/Either.js";
import { DIGEST, FRAGMENT_DIGEST } from "../model/format.js";
import { canonical } from "../model/json/json.js";
import { isSecret, type ApiObject } from "../model/object.js";
import { identityOf, keyOf } from "../model/ref.js";
import type { Setback } from "../model/rejection.js";

export interface DryRun {
  /** `create` makes a new object with this content, under a name that the server chooses, and `recreate` under its own. */
  readonly verb: "apply" | "patch" | "create" | "recreate";
  readonly resource: string;
  readonly body: ApiObject;
  /** The version of the live object that the question is about. Empty if there is none. */
  readonly resourceVersion: string;
}

/** The refusal, or the object that the server would store. */
export type DryRunAnswer = Either<Setback, ApiObject>;

export function dryRunKey({ verb, body, resourceVersion }: Omit<DryRun, "resource">): string {
  const { annotations } = body.metadata;
  const content = annotations?.[DIGEST] ?? annotations?.[FRAGMENT_DIGEST] ?? canonical(body);
  // The digest leaves out a Secret's values, which `derive` can change within a pass.
  const values = isSecret(body) ? canonical(body.data ?? null) : "";
  return `${verb} ${keyOf(identityOf(body))} ${resourceVersion} ${content} ${values}`;
}
