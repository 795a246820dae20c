// A password that comes out the same in two plays of a history, with different uids, was not generated.
import { formatPath } from "../../../model/json/json.js";
import { isSecret } from "../../../model/object.js";
import type { World } from "../../laws/world.js";
import type { Likeness } from "./likeness.js";
import { EARLIER, nameOf, valuesIn, type Held, type IsExempt } from "./ties.js";

/** Another value may be chosen from a few, and so recur by chance. */
const NAMES_A_PASSWORD = /pass|pwd|secret|token|key|cookie|salt/i;

export class Placeholders {
  readonly #likeness: Likeness;
  /** Each holds places with their texts. */
  readonly #seen = new Set<string>();
  readonly #tried = new Set<string>();
  readonly #constant = new Set<string>();

  constructor(likeness: Likeness) {
    this.#likeness = likeness;
  }

  /** Whether a history is worth a second play: it has left a password that another history left too, or with `isEager` any. */
  doubts<Spec>(world: World<Spec>, installs: readonly World<Spec>[], isEager: boolean): boolean {
    const keys = [...this.#unlike(world, installs).keys()];
    const doubted = keys.filter((key) => (isEager || this.#seen.has(key)) && !this.#tried.has(key));
    for (const key of keys) this.#seen.add(key);
    for (const key of doubted) this.#tried.add(key);
    return doubted.length > 0;
  }

  /** From two plays of one history. Says whether they share a password. */
  learn<Spec>(one: World<Spec>, other: World<Spec>, installs: readonly World<Spec>[]): boolean {
    const others = this.#passwordsIn(other);
    const shared = [...this.#unlike(one, installs).keys()].filter((key) => others.has(key));
    for (const key of shared) this.#constant.add(key);
    return shared.length > 0;
  }

  difference<Spec>(world: World<Spec>, installs: readonly World<Spec>[], isExempt: IsExempt): string | undefined {
    if (this.#constant.size === 0) return undefined;
    for (const [key, held] of this.#unlike(world, installs))
      if (this.#constant.has(key) && !isExempt(held.object, formatPath(held.path)))
        return `${nameOf(held)} is the same each time that this history is played, where every fresh install generates a new value.`;
    return undefined;
  }

  /** What an install has too may have come from its spec, and may rightly be kept. */
  #unlike<Spec>(world: World<Spec>, installs: readonly World<Spec>[]): Map<string, Held> {
    const passwords = this.#passwordsIn(world);
    if (passwords.size > 0)
      for (const install of installs) for (const key of this.#passwordsIn(install).keys()) passwords.delete(key);
    return passwords;
  }

  #passwordsIn<Spec>(world: World<Spec>): Map<string, Held> {
    const likeness = this.#likeness;
    const passwords = new Map<string, Held>();
    for (const [place, fields] of valuesIn(world, likeness))
      for (const held of fields.filter(({ object, path }) => isSecret(object) && path[0] === "data"))
        for (const start of likeness.startUp.has(likeness.roleOf(held.object)) ? [] : likeness.startsAt(place)) {
          const [name, text] = [start || String(held.path.at(-1)), likeness.partAfter(start, held.text)];
          if (text !== "" && NAMES_A_PASSWORD.test(name) && !EARLIER.test(name))
            passwords.set(`${place} ${start} ${text}`, held);
        }
    return passwords;
  }
}
