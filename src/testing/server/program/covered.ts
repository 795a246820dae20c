// Counts what a check has tried.
import { DIGEST, FRAGMENT_DIGEST } from "../../../model/format.js";
import { sorted } from "../../../model/json/json.js";
import type { Field } from "../../arbitraries/schema/variations.js";
import type { AnyLaw } from "../../laws/types.js";
import { lawOf } from "./baselines.js";
import type { Study, WorldRecord } from "./study.js";
import type { Coverage } from "./types.js";

/** They follow from fields that are compared or listed. */
const OWN_DIGESTS = [DIGEST, FRAGMENT_DIGEST];

export class Covered {
  /** For each field that was changed, whether that had an effect. */
  readonly fields = new Map<string, boolean>();
  /** The fields that showed no effect, and that have yet to be judged. */
  readonly doubted = new Set<string>();
  unconfirmed = 0;
  #histories = 0;
  readonly #writes = new Map<string, Set<string>>();
  readonly #faults = new Map<string, number>();

  played({ journals, faults }: WorldRecord): void {
    this.#histories++;
    const sent = journals.flatMap((journal) => journal.sent);
    for (const kind of [...faults, ...sent.flatMap((each) => each.faults)])
      this.#faults.set(kind, (this.#faults.get(kind) ?? 0) + 1);
    // Nothing is aimed at the writes for a second owner, which are those for the first under another name.
    for (const { to, didWork, faults: hits } of faults.has("second-owner") ? [] : sent)
      if (didWork || this.#writes.has(to)) this.#writes.set(to, new Set([...(this.#writes.get(to) ?? []), ...hits]));
  }

  summary(study: Study, fields: readonly Field<unknown>[], historiesLeft: number): Coverage {
    const { pace, likeness, surroundings, hasWatched } = study;
    const faults = [...this.#faults].filter(([kind]) => hasWatched || !kind.startsWith("watch-"));
    return {
      histories: this.#histories,
      lawsLeft: this.#lawsLeft(
        study,
        faults.map(([kind]) => kind),
      ),
      fields: [...this.fields.keys()],
      fieldsLeft: fields.map(({ name }) => name).filter((name) => !this.fields.has(name)),
      inert: [...this.fields].flatMap(([name, hasEffect]) => (hasEffect ? [] : name)),
      writes: Object.fromEntries([...this.#writes].map(([to, faults]) => [to, sorted(faults)])),
      faults: Object.fromEntries(faults),
      historiesLeft,
      unconfirmed: this.unconfirmed,
      silenceMs: pace.quietMs,
      varying: likeness.varying
        .filter((place) => !OWN_DIGESTS.some((name) => place.includes(JSON.stringify(name))))
        .map((place) => (surroundings.areComparedAt(place) ? `the generated part of ${place}` : place)),
    };
  }

  #lawsLeft(
    { laws, hasWatched, hasRestarted, hasJudgedPurity }: Study,
    faults: readonly string[],
  ): Record<string, string> {
    const aimedAt = new Set(faults.map((kind) => lawOf(new Set([kind]))));
    const noRestart = !hasRestarted && "the program was never restarted at rest";
    const open = [...this.doubted].filter((name) => this.fields.get(name) !== true);
    const reasons: Partial<Record<AnyLaw, string | false>> = {
      "crash-safe": !aimedAt.has("crash-safe") && "no crash or failed request was played",
      "stale-safe":
        !aimedAt.has("stale-safe") && (hasWatched ? "no fault of a watch was played" : "the program watches nothing"),
      ordered: !faults.includes("reorder") && "no requests were reordered",
      effective:
        open.length > 0
          ? `the time ran out before ${open.join(", ")} had been judged`
          : this.fields.size === 0 && "no field was changed",
      pure: !hasJudgedPurity && "the program generates passwords, so its installs rightly differ",
      harmless: this.#histories === 0 && "no history was played",
      wakes: noRestart,
      quiet: noRestart,
      idempotent: noRestart,
      "keeps-data": noRestart,
      "keeps-running": noRestart,
    };
    return Object.fromEntries(laws.flatMap((law) => (reasons[law] ? [[law, reasons[law]]] : [])));
  }
}
