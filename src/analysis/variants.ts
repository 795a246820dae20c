// Rights and watches must cover what a spec may want later too: what `derive` returns once its values have appeared, and
// the objects of `finalize`. So these are analysed as specs of their own.
import type { Desired } from "../model/desired.js";
import type { Live } from "../model/live.js";
import type { KubeObject } from "../model/object.js";
import { runningOnce } from "../plan/derive/wanted.js";
import type { CheckedInput } from "../plan/input/check.js";

/** Analysis stores no value. */
export const ANY_ENTROPY = "analysis";

export function variantsOf(checked: CheckedInput): readonly CheckedInput[] {
  const { desired, manifests, finalObjects } = checked;
  const { derive } = desired;
  const final =
    finalObjects.length === 0
      ? []
      : [
          {
            ...checked,
            manifests: finalObjects.map(runningOnce),
            desired: { ...desired, derive: undefined, stamps: undefined },
          },
        ];
  const probed =
    derive === undefined
      ? []
      : TEXTS.flatMap((text) => [false, true].map((passed) => [anythingAs(text), passed] as const)).map(
          ([anything, passed]) => ({
            ...checked,
            manifests,
            desired: { ...desired, derive: probing(derive, anything, passed) },
          }),
        );
  return [...final, ...probed];
}

/** Asks the real questions, and answers as if every object were there, with every field, and ready. */
function probing(
  derive: NonNullable<Desired["derive"]>,
  anything: unknown,
  passed: boolean,
): NonNullable<Desired["derive"]> {
  return (live) => {
    const hopeful: Live = {
      ...live,
      get: (ref) => (live.get(plain(ref)) ?? anything) as never,
      list: (selection) => [...live.list(plain(selection)), anything] as never,
      readiness: (ref) => ({ ...live.readiness(plain(ref)), state: "current" }),
      passed: () => passed,
      previous: (at) => live.previous(plain(at)) ?? String(anything),
      result: () => ({ value: anything }) as never,
    };
    return plain(derive(hopeful)) as readonly KubeObject[];
  };
}

function plain<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}

/** Each passes for several things: a name, a number, base64, base64 of JSON, a URL. */
const TEXTS = ["1111", "MTEx", "https://example.com"];

/** Every field of it, and every result of calling it, is itself. As text it is `text`, and as a list it has one item. */
function anythingAs(text: string): unknown {
  const anything: unknown = new Proxy(() => undefined, {
    apply: () => anything,
    get: (_, key) => {
      if (key === Symbol.iterator) return () => [anything].values();
      if (key === "map" || key === "flatMap") return (each: (item: unknown) => unknown) => [anything].flatMap(each);
      if (key === "length") return 1;
      return key === Symbol.toPrimitive || key === "toJSON" || key === "valueOf" || key === "toString"
        ? () => text
        : anything;
    },
  });
  return anything;
}
