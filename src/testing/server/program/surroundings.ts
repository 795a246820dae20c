// The text around a generated value, such as the rest of a URL. It is compared if equal installs agree on it.
import { formatPath } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import type { World } from "../../laws/world.js";
import type { Likeness } from "./likeness.js";
import { nameOf, varyingValuesIn, type Held } from "./ties.js";

interface Rest {
  readonly held: Held;
  /** How many values and entries it has. A list may keep earlier values on purpose. */
  readonly shape: string;
  /** Sorted, since text that is written from a map has any order. */
  readonly words: string;
}

const GAP = "\uFFFC";
const PASSWORD_IN_URL = /(?<=:\/\/[^\s:/@]*:)\S+(?=@)/g;

export class Surroundings {
  /** By place, whether equal installs have always agreed. */
  readonly #agree = new Map<string, boolean>();

  constructor(readonly likeness: Likeness) {}

  areComparedAt(place: string): boolean {
    return this.#agree.get(place) === true;
  }

  /** From two worlds that should be the same. */
  learn<Spec>(one: World<Spec>, other: World<Spec>): void {
    const others = this.#restsIn(other);
    for (const [place, { words }] of this.#restsIn(one))
      this.#agree.set(place, words === others.get(place)?.words && this.#agree.get(place) !== false);
  }

  difference<Spec>(
    actual: World<Spec>,
    expected: World<Spec>,
    baseline: string,
    isExempt: (object: ApiObject, field: string) => boolean = () => false,
  ): string | undefined {
    if (![...this.#agree.values()].includes(true)) return undefined;
    const wanted = this.#restsIn(expected);
    for (const [place, { held, shape, words }] of this.#restsIn(actual)) {
      const other = wanted.get(place);
      if (!this.areComparedAt(place) || other?.shape !== shape || other.words === words) continue;
      if (!isExempt(held.object, formatPath(held.path)))
        return `${nameOf(held)} differs from ${baseline} in the text around its generated value.`;
    }
    return undefined;
  }

  #restsIn<Spec>(world: World<Spec>): ReadonlyMap<string, Rest> {
    const { likeness } = this;
    const values = [...varyingValuesIn(world, likeness)];
    const longestFirst = values.map(([, { text }]) => text).toSorted((a, b) => b.length - a.length);
    const rests = new Map<string, Rest>();
    for (const [place, held] of values) {
      // These may record the past.
      if (held.path[0] === "status" || likeness.startUp.has(likeness.roleOf(held.object))) continue;
      const text = longestFirst
        .reduce((rest, value) => (value === held.text ? rest : rest.replaceAll(value, GAP)), held.text)
        .replaceAll(PASSWORD_IN_URL, GAP);
      if (!text.includes(GAP)) continue;
      const shape = `${text.split(GAP).length} ${text.split(/[\n,]/).length}`;
      rests.set(place, { held, shape, words: String(text.match(/[\p{L}\p{N}]+/gu)?.toSorted()) });
    }
    return rests;
  }
}
