// `npm run bench:controller -- [NAME [SIZE]]`. Without a name, it takes every measure at its full size.
import { churn } from "./churn.js";
import { relist } from "./relist.js";
import { requests } from "./requests.js";
import { scale } from "./scale.js";

const MEASURES = { requests, scale, churn, relist };

const [name, size] = process.argv.slice(2);
const chosen = Object.entries(MEASURES).filter(([each]) => (name ?? each) === each);
if (chosen.length === 0)
  throw new Error(`There is no measure ${name}. There are: ${Object.keys(MEASURES).join(", ")}.`);
for (const [each, measure] of chosen) {
  console.log(each);
  await measure(size === undefined ? undefined : Number(size));
}
