// @ts-nocheck
import { appendFileSync, readFileSync } from "node:fs";
import { LawError } from "kubeplan/testing";
import { batchOf, checkBatch } from "../test/property/batches.js";
const MM = globalThis.MM;
const [budget, from, ...names] = process.argv.slice(2);
const done = new Set(readFileSync("/tmp/laws/found.jsonl", "utf8").trim().split("\n").map((l) => JSON.parse(l).name));
const cpu = () => process.cpuUsage().user / 1e6;
const skip = new RegExp(readFileSync("/tmp/laws/skip.txt", "utf8").trim().split("\n").join("|"));
const text = ({ change: c, passes, recovers }) => " " + [c.deletion ? "DEL:" + c.deletion : [...Object.entries(c.spec.parts).map(([k, v]) => k + "=" + v), c.spec.policy?.recreate ? "recreate" : "", c.spec.policy?.allowEmpty === false ? "noempty" : ""].join(" "), ...passes.flat().map((f) => f.act ?? f.name ?? f.kind + "@" + (f.at ?? f.behind ?? "")), recovers ? "" : "~"].join(" ");
const statics = /^(token-edge|role-edge|successors-first|older-pods|pods-awaited-again|refused-workload|just-created)$/;
for (const line of readFileSync("/tmp/laws/focus.txt", "utf8").trim().split("\n")) {
  const [head, pat] = line.split(" | ");
  const [name, w, ps, fs] = head.split(" ");
  if (names.length ? !names.includes(name) : done.has(name) || statics.test(name)) continue;
  const conds = (pat ?? "").split(";").filter(Boolean).map((r) => r.split(" ").map((t) => [t[0] != "!", new RegExp(" " + t.replace("!", ""))]));
  const fits = (s) => { const ts = s.map(text); if (!conds.length) return true; const ok = (t, c) => c.every(([want, re]) => re.test(t) == want);
    let i = 0; for (const t of ts.slice(0, -1)) if (i < conds.length - 1 && ok(t, conds[i])) i++; return i == conds.length - 1 && ok(ts.at(-1), conds[i]); };
  const t0 = cpu();
  let n = 0, verdict = "";
  for (let seed = Number(from); !verdict && cpu() - t0 < Number(budget); seed++) {
    const parts = ps.split(",");
    const world = w == "P" ? "plain" : "pods";
    const first0 = batchOf(world, seed, { parts, variations: 0 });
    if (world == "pods") { const s = first0.setup; if ((s.mode == "controller") != (w == "C") || (w == "T" && s.kind != "Tenant") || (/cache/.test(fs) && s.mode != "caching")) continue; }
    const batch = batchOf(world, seed, { parts, faults: fs.replaceAll("_", " ").split(","), variations: pat ? 250 : 30 });
    const { setup } = batch, schedules = batch.schedules.filter(fits).sort((a, b) => a.length - b.length).slice(0, pat ? 10 : 40);
    if (!schedules.length) continue;
    const replans = /^mask|masks/.test(name) ? Infinity : 0;
    const isKnown = (_, d) => skip.test(d);
    MM.on = name;
    const run = (ex, more = {}) => checkBatch(setup, ex, { replans, isKnown, ...more }).then(() => undefined, (e) => e);
    const first = await run(schedules, { onHistory: () => n++ });
    if (!first) continue;
    if (!(first instanceof LawError)) { console.log(name, "ERR", String(first).slice(0, 200)); continue; }
    MM.on = "";
    const base = process.env.STATIC ? undefined : await run([first.schedule], { replans: 1 });
    if (base) { console.log(`BASE ${name} ${base.message.split("\n").filter((l) => !/secrets.kubeplan-.* 20|status -> 200|^$|To see it|^  reconcile \S+ \S+$|^    converged/.test(l)).map((l) => l.slice(0, 250)).join("\n")}`); appendFileSync("/tmp/laws/all.txt", JSON.stringify({ base: name, setup, schedule: base.schedule }) + "\n"); continue; }
    verdict = first.message.split("\n").slice(0, 2).join(" | ").slice(8, 150);
    appendFileSync("/tmp/laws/found.jsonl", JSON.stringify({ name, law: first.law, setup, schedule: first.schedule }) + "\n");
  }
  console.log(verdict ? "ok  " : "MISS", name, n, (cpu() - t0).toFixed(0) + "s", verdict);
}
process.exit(0);
