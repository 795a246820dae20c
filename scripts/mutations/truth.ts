// The guards against a false Ready, a silent pass and a leaked Secret.
import { edit, scenario, type Mutations } from "../mutation.js";

const KINDS = "plan/readiness/kinds.ts";
const ALLOWED = ["permissions.long.test", "meets no refusal"] as const;
const MASKS = "plan/owner/masks.ts";
const PERMISSIONS = "analysis/permissions/permissions.ts";

export const MUTATIONS: Mutations = {
  "ready-on-delete": edit(KINDS, "return missing ?? current", "return current", [
    "pods/readiness",
    "has lost its readiness",
  ]),
  "ready-min-seconds": edit(KINDS, "...(isDelayed && ", "...(false && ", ["pods/readiness", "minReadySeconds"]),
  "ready-unreported": edit(
    "plan/readiness/index.ts",
    '(hasStatus && "any")',
    "false",
    scenario("before its first report"),
  ),
  "ready-ungrown": edit("plan/rules/stateful-claims.ts", "if (first === undefined)", "if (true)", [
    "pods/claims",
    "expansion that fails",
  ]),
  "stuck-pod": edit("plan/rules/stuck-pods.ts", "!mayBeStuck(set)", "true", ["pods/readiness", "is stuck on"]),
  "dropped-unready": edit("plan/rules/members/decide.ts", "unready: dropped.length === 0", "unready: true", [
    "pods/readiness",
    "admission drops",
  ]),
  "dropped-restored": edit("plan/rules/members/update.ts", " && !wouldRestoreFields(member, live, body, input)", "", [
    "pods/readiness",
    "admission drops",
  ]),
  "ignores-nothing": edit(
    "plan/rules/unmatched-ignores.ts",
    "if (paths.length === 0)",
    "if (true)",
    scenario("a misspelt path"),
  ),
  "deadline-own-writes": edit(
    "plan/input/deadline.ts",
    "entry.manager !== manager && isOn(entry, undefined)",
    "true",
    scenario("a new process does not start it again"),
  ),
  "derive-version": edit(
    "plan/derive/questions.ts",
    "this.#context.view.inVersion(object, apiVersion)",
    '{ state: "present", object }',
    scenario("in each version"),
  ),
  heartbeat: edit("run/execute.ts", "this.#justChecked.has(step.id)", "false", scenario("does not starve")),
  "whole-characters": edit(
    "model/redact.ts",
    "wholeCharacters(text.slice(0, 1024))",
    "text.slice(0, 1024)",
    scenario("in whole characters"),
  ),
  "held-dependencies": edit("plan/references/wanted.ts", "found = isOnlyNamed(member)", "found = false", [
    "plan/held",
    "does not exist",
  ]),
  "held-by-products": edit("plan/rules/removals/uses.ts", " || isOnlyNamed(member)", "", [
    "plan/held",
    "does not exist",
  ]),
  "permissions-urls": edit(
    "analysis/permissions/escalation.ts",
    'rule.nonResourceURLs ? "" : namespace',
    "namespace",
    ALLOWED,
  ),
  "permissions-kept": edit(PERMISSIONS, " && keepChoice(member.manifest) === undefined", "", ALLOWED),
  "permissions-disown": edit(PERMISSIONS, "mayDisown ?", "false ?", ALLOWED),
  "mask-provenance": edit(
    "plan/derive/provenance.ts",
    "value !== counterpart ||",
    "holdsAny(value) ||",
    scenario("readable where it did not"),
  ),
  "mask-older-value": edit(
    MASKS,
    "!mayHaveBeenSecret(change, target, facts)",
    "true",
    scenario("a copied value stays masked"),
  ),
  "mask-copied-message": edit(
    MASKS,
    "[...derivedValues(target, facts), ...quotable, ...echoed]",
    "[...generatedValues(facts), ...earlierValues(text, target, facts)]",
    scenario("a value that derive copied"),
  ),
  "mask-named-secret": edit(
    MASKS,
    "...formsOf(secrets).filter(({ length }) => length >= 4), ",
    "",
    scenario("of a Secret that it names"),
  ),
  "stamp-salt": edit(
    "plan/rules/members/stamp-salt.ts",
    "if (parts.length === 1) return { parts };",
    "return { parts: [hash] };",
    scenario("a stamp depends on the Secret"),
  ),
  "stamp-hashed": edit("plan/preconditions.ts", "if (hashed)", "if (false)", [
    "format/plan-with-pods",
    "the hashed binding",
  ]),
};
