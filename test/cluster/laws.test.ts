// The four laws about pods and data on the real control plane, with the histories and the oracles of the long run.
import { afterAll, beforeAll, expect, test } from "vitest";
import { configMap } from "../../src/testing/arbitraries/shapes.js";
import { hostileHistory, type History } from "../property/batches.js";
import { deleted, FREQUENT, to } from "../support/rounds.js";
import { startHost, type Host } from "./laws/host.js";
import { play, type Bug } from "./laws/play.js";

const COUNT = Number(process.env.REAL_HISTORIES ?? 6);
const FIRST_SEED = Number(process.env.REAL_SEED ?? 1);
const AT_ONCE = 12;

let host: Host;
beforeAll(async () => void (host = await startHost()));
afterAll(() => host.stop());

test.concurrent(`${COUNT} histories keep the four laws`, { timeout: 180_000 + COUNT * 30_000 }, async () => {
  expect(COUNT, "REAL_HISTORIES").toBeGreaterThan(0);
  const seeds = Array.from({ length: COUNT }, (_, index) => FIRST_SEED + index).values();
  const failures: string[] = [];
  let judged = 0;
  const playOne = async (seed: number): Promise<void> => {
    const startMs = Date.now();
    const { broken, passes, changes, stuck } = await play(host, hostileHistory(seed));
    const facts = [
      `seed ${seed}: ${broken ? `breaks ${broken.law}` : "holds"}`,
      `${passes} passes`,
      `${changes.us} of ${changes.us + changes.others + changes.controller} changes ours`,
      `${Math.round((Date.now() - startMs) / 1000)} s`,
      ...stuck.map((name) => `waited in vain for ${name}`),
    ];
    const story = broken ? `\n${broken.harm}\n\n${broken.story}\n` : "";
    // A long run that is cut short still shows what it has found.
    if (process.env.REAL_HISTORIES) process.stdout.write(`${facts.join(", ")}${story}\n`);
    if (broken) failures.push(facts.join(", ") + story);
    judged++;
  };
  const work = async (): Promise<void> => {
    for (const seed of seeds)
      await playOne(seed).catch((error: Error) => {
        failures.push(`seed ${seed} could not be played: ${error.stack}`);
        process.stdout.write(`${failures.at(-1)}\n`);
      });
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  expect(failures.join("\n")).toBe("");
  expect(judged).toBe(COUNT);
});

const PLANTED: { law: string; what: string; says: RegExp; schedule: History["schedule"]; bug: Bug }[] = [
  {
    law: "keeps-data",
    what: "forgets finalize",
    says: /went before finalize had run/,
    schedule: [to({ database: 0, backup: 0 }), deleted("Background")],
    bug: ({ finalize: _, ...desired }, run) => run(desired),
  },
  {
    law: "keeps-running",
    what: "forgets a rollout's budget",
    says: /went over its budget of 1/,
    schedule: [to({ database: 0, rollout: 0 }), to({ database: 1, rollout: 0 })],
    bug: ({ rollouts: _, ...desired }, run) => run(desired),
  },
  {
    law: "truthful",
    what: "takes every pod for available",
    says: /converged too soon.* has 0 of its 1 pods available/,
    schedule: [to({ api: 0 }, FREQUENT)],
    bug: async (desired, run) => ({ ...(await run(desired)), unready: [] }),
  },
  {
    law: "discreet",
    what: "copies a login to a ConfigMap",
    says: /gave ConfigMap \S+notes login in Secret/,
    schedule: [to({ secret: 0 })],
    bug: (desired, run) =>
      run({ ...desired, objects: [...desired.objects, configMap("notes", { pulls: "registry-login" })] }),
  },
];

test.concurrent.for(PLANTED)(
  "$law breaks for a reconciler that $what, and holds without that bug",
  async ({ law, says, schedule, bug }) => {
    const history: History = { mode: "reading", kind: "App", schedule };
    const [planted, sound] = await Promise.all([play(host, history, bug), play(host, history)]);
    expect(sound.broken).toBeUndefined();
    expect(planted.broken).toMatchObject({ law, harm: expect.stringMatching(says) });
  },
);
