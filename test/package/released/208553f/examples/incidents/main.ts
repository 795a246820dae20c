// npm run incident -- NAME: finds the hand-written reconciler's bug, then shows what kubeplan plans instead.
import { getOrElseW } from "fp-ts/lib/Either.js";
import { explain, explainErrors, plan, snapshot, type InputErrors } from "kubeplan";
import { reconcile } from "kubeplan/run";
import { createCluster, LawError } from "kubeplan/testing";
import { INCIDENTS } from "./all.js";
import { checkByHand, checkController, typed } from "./incident.js";

const orFail = getOrElseW((errors: InputErrors) => {
  throw new Error(explainErrors(errors));
});

const incident = Object.entries(INCIDENTS).find(([name]) => name === process.argv[2])?.[1];
if (incident === undefined) {
  console.error(`Name one of: ${Object.keys(INCIDENTS).join(", ")}`);
  process.exit(2);
}

console.log("== By hand\n");
await checkByHand(incident, { runs: 500 }).catch((error: unknown) => {
  if (!(error instanceof LawError)) throw error;
  console.log(error.message);
});

const { check, desired, story } = incident;
const cluster = createCluster({ objects: check.objects });
for (const [index, spec] of story.entries()) {
  console.log(`\n== With kubeplan: ${JSON.stringify(spec)}\n`);
  cluster.apply(check.owner(spec), { manager: "user" });
  if (index === 0) check.setup?.(cluster, spec);
  const wanted = desired(typed(cluster.apply(check.owner(spec), { manager: "user" })));
  console.log(explain(orFail(plan(orFail(snapshot(cluster.list())), wanted, { now: cluster.now() }))));
  await reconcile(wanted, cluster.send, { now: cluster.now, sleep: cluster.advance });
}

const { schedules } = await checkController(incident, { runs: 100 });
console.log(`\nThe controller kept every law through ${schedules} fault schedules.`);
