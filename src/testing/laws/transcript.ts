// Lines for a transcript. None shows a body, so none shows a Secret.
import type { Outcome } from "../../model/outcome.js";
import { describe } from "../../model/ref.js";
import type { Request } from "../../model/send.js";
import { header, queryOf } from "../cluster/replies.js";

/** As `APPLY shop/deployments/web`. */
export function describeRequest(request: Request): string {
  const [path = ""] = request.path.split("?");
  const verb = header(request, "content-type").includes("apply-patch") ? "APPLY" : request.method;
  const place = path.replace(/^\/(?:api|apis\/[^/]+)\/[^/]+\/(?:namespaces\/(?=[^/]+\/))?/, "");
  return `${verb} ${place}${queryOf(request).has("dryRun") ? " (dry run)" : ""}`;
}

export function describeOutcome(outcome: Outcome | undefined): string {
  if (outcome === undefined) return "returns";
  if (outcome.state === "retry") return `retry: ${outcome.cause}`;
  const reasons =
    outcome.state === "invalid"
      ? outcome.errors.map(({ at, cause }) => `${at.join(", ")}: ${cause}`)
      : outcome.problems.map(({ code, target, cause }) => `${describe(target)}: ${cause} (${code})`);
  return reasons.length === 0 ? outcome.state : `${outcome.state}: ${reasons.join("; ")}`;
}
