// Takes one measure, in a process of its own, each time that main.ts asks, and sends it the rows.
import type { Settings } from "./harness/measure.js";
import { MEASURES } from "./measures/index.js";

const [name = "", settings = ""] = process.argv.slice(2);
process.on("message", () => {
  void MEASURES.get(name)?.(JSON.parse(settings) as Settings, name).then((rows) => process.send?.(rows));
});
