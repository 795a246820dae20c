// Takes one measure, in a process of its own, and sends the rows to main.ts.
import type { Settings } from "./harness/measure.js";
import { MEASURES } from "./measures/index.js";

const [name = "", settings = ""] = process.argv.slice(2);
const rows = await MEASURES.get(name)?.(JSON.parse(settings) as Settings, name);
process.send?.(rows, () => process.disconnect());
