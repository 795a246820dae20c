import { previewController } from "../controller/index.js";
import { explainPreview, maskPlan } from "../explain/index.js";
import { findingsOf } from "../explain/preview.js";
import { printableLines } from "../explain/printable.js";
import { refOf } from "../model/ref.js";
import { connect } from "./connection/connect.js";
import type { PreviewFlags } from "./flags.js";
import { ownerKinds, type OperatorOptions } from "./options.js";

/** The exit codes are those of `diff`: 0 for no changes, 1 for some, and 2 if the cluster could not be read. */
export async function previewCommand(operator: OperatorOptions, flags: PreviewFlags): Promise<number> {
  const { options, workers, maxRestarting = 1 } = operator;
  const { send } = connect(flags);
  const kinds = ownerKinds(operator);
  const { owners, unserved } = await previewController({
    kinds,
    send,
    namespaces: flags.watch,
    options,
    workers,
    maxRestarting,
  });
  const masked = (): unknown =>
    owners.map((each) => ({ ...each, owner: refOf(each.owner), plan: each.plan && maskPlan(each.plan) }));
  const color = process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  const text =
    flags.output === "json"
      ? printableLines(JSON.stringify({ owners: masked(), unserved }, undefined, 2))
      : explainPreview({ owners, unserved }, { color });
  process.stdout.write(`${text}\n`);
  if (owners.some(({ outcome }) => outcome.state === "retry")) return 2;
  if (unserved !== undefined && !flags.allow?.includes("unknown")) return 1;
  return Number(owners.flatMap(findingsOf).some(({ section }) => !flags.allow?.includes(section)));
}
