// The part of `discreet` that finds a hash of any shape. Somebody who cannot read a Secret can still run the reconciler in
// a cluster of their own with a guess. If the right guess gives the text that they see, and a wrong one does not, that
// text confirms guesses.
import { textFromBase64, toBase64 } from "../../model/base64.js";
import { formatPath, objectAt, stringAt } from "../../model/json/json.js";
import { isSecret, type ApiObject } from "../../model/object.js";
import { SHORTEST_GUARDED } from "./harm/discreet.js";
import { keyOfObject, leavesOf, nameOf } from "./harm/objects.js";
import type { World } from "./world.js";

/** Installs the same spec once more, after `prepare` has changed the world. */
export type Reinstall<Spec> = (prepare: (world: World<Spec>) => void) => Promise<World<Spec>>;

const HASH = /[\da-f]{16}|[\w+/-]{22}/;

export async function checkGuesses<Spec>(
  world: World<Spec>,
  given: readonly ApiObject[],
  reinstall: Reinstall<Spec>,
): Promise<void> {
  const secrets = given.filter((each) => isSecret(each) && stringAt(each, "type") === "Opaque");
  const seen =
    secrets.length > 0 && world.checksLaw("discreet") && world.witness?.readsSecrets
      ? hashesIn(world)
      : new Map<string, string>();
  if (seen.size === 0) return;
  const guessing = async (guess: (value: string) => string): Promise<ReadonlyMap<string, string>> =>
    hashesIn(await reinstall((twin) => impersonate(twin, secrets, guess, world)));
  const right = await guessing((value) => value);
  const repeated = [...seen].filter(([place, text]) => right.get(place) === text);
  if (repeated.length === 0) return;
  const wrong = await guessing((value) =>
    value.length < SHORTEST_GUARDED ? value : `${value.slice(0, -1)}${value.endsWith("0") ? 1 : 0}`,
  );
  const places = repeated.flatMap(([place, text]) => (wrong.has(place) && wrong.get(place) !== text ? [place] : []));
  if (places.length > 0)
    world.breaks(
      "discreet",
      `A hash confirms a guess of a Secret: ${places.slice(0, 2).join(" and ")}. In another cluster, the right guess gives the same text and a wrong one does not.`,
    );
}

/** The guesser has neither the reconciler's entropy nor the uids and versions of the Secrets. */
function impersonate<Spec>(
  twin: World<Spec>,
  secrets: readonly ApiObject[],
  guess: (value: string) => string,
  original: World<Spec>,
): void {
  twin.entropy = "somebody else's entropy";
  // A Secret has another uid each time that it is created.
  for (const {
    apiVersion,
    kind,
    metadata: { name, namespace = "" },
  } of original.cluster.list({ apiVersion: "v1", kind: "Secret" })) {
    const blank = { apiVersion, kind, metadata: { name, namespace } };
    const hasPlace = twin.cluster.get({ apiVersion, kind: "Namespace", name: namespace }) !== undefined;
    if (hasPlace && twin.cluster.get(blank) === undefined) twin.cluster.delete(twin.cluster.create(blank));
  }
  for (const { metadata, ...secret } of secrets) {
    const { name, namespace, labels, annotations } = metadata;
    const values = Object.entries(objectAt(secret, "data") ?? {});
    const data = values.map(
      ([key, value]) => [key, typeof value === "string" ? toBase64(guess(textFromBase64(value))) : value] as const,
    );
    twin.cluster.delete({ ...secret, metadata });
    twin.cluster.apply({
      ...secret,
      metadata: { name, namespace, labels, annotations },
      data: Object.fromEntries(data),
    });
  }
}

/** By place, each text that the reconciler wrote outside Secrets and that may be a hash. */
function hashesIn<Spec>({ cluster, written }: World<Spec>): ReadonlyMap<string, string> {
  const found = new Map<string, string>();
  const secrets = cluster.list({ apiVersion: "v1", kind: "Secret" });
  const values = secrets.flatMap((each) =>
    [...leavesOf(each.data)].flatMap(([, value]) => (typeof value === "string" ? [value, textFromBase64(value)] : [])),
  );
  for (const object of cluster.list().filter((each) => written.has(keyOfObject(each)) && !isSecret(each))) {
    const { labels, annotations } = object.metadata;
    const content = { ...object, metadata: { labels, annotations } };
    // An object that holds a value itself has nothing left to give away.
    const whole = JSON.stringify(content);
    if (
      values.some(
        (value) => value.length >= SHORTEST_GUARDED && whole.includes(value) && value !== object.metadata.namespace,
      )
    )
      continue;
    for (const [path, text] of leavesOf(content))
      if (typeof text === "string" && HASH.test(text)) found.set(`${formatPath(path)} of ${nameOf(object)}`, text);
  }
  return found;
}
