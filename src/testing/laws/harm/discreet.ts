// The law `discreet`, as far as one history shows it. `../guesses.ts` looks for hashes of other shapes.
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { textFromBase64, toBase64 } from "../../../model/base64.js";
import { cached } from "../../../model/cache.js";
import { formatPath, objectAt, stringAt, type Json } from "../../../model/json/json.js";
import { isSecret, type ApiObject } from "../../../model/object.js";
import { leavesOf, nameOf, nameOfKey, templateOf, uidOf } from "./objects.js";
import type { Happening, Memory, Scene } from "./scene.js";
import { NOT_YET } from "./wish.js";

/** A shorter value also occurs in ordinary text. */
export const SHORTEST_GUARDED = 8;

const formsOf = cached((text: string): readonly string[] => [
  text,
  toBase64(text),
  ...[text, toBase64(text)].map((each) => bytesToHex(sha256(utf8ToBytes(each))).slice(0, 16)),
]);

export function noteSecret(secret: ApiObject, { secrets }: Memory): void {
  // A token's Secret also holds its namespace and the cluster's public certificate.
  const isToken = stringAt(secret, "type") === "kubernetes.io/service-account-token";
  for (const [field, encoded] of Object.entries(objectAt(secret, "data") ?? {})) {
    const text = typeof encoded === "string" && (!isToken || field === "token") ? textFromBase64(encoded) : "";
    if (text.length >= SHORTEST_GUARDED && !secrets.has(text)) secrets.set(text, `${field} in ${nameOf(secret)}`);
  }
}

const shows = (text: string, value: string): boolean => formsOf(value).some((form) => text.includes(form));

/** The first value that `content` gives away, with its place. One that is `allowed`, or is no secret, does not count. */
function leakIn(content: Json | undefined, scene: Scene, allowed: (value: string) => boolean): string | undefined {
  const whole = JSON.stringify(content ?? "");
  for (const [value, source] of scene.memory.secrets) {
    if (!shows(whole, value) || allowed(value) || isPublic(value, scene)) continue;
    const [path = [], leaf] = [...leavesOf(content)].find(([, each]) => shows(JSON.stringify(each), value)) ?? [];
    const isHash = !formsOf(value)
      .slice(0, 2)
      .some((form) => JSON.stringify(leaf ?? "").includes(form));
    return `${isHash ? "a plain hash of " : ""}${source}${path.length > 0 ? `, at ${formatPath(path)}` : ""}`;
  }
  return undefined;
}

/** A user name in a Secret may also be the name of an object, or stand in the owner's spec. */
function isPublic(value: string, { cluster, owner }: Scene): boolean {
  const names = cluster.list().map(({ metadata }) => metadata.name);
  return JSON.stringify([owner.spec, owner.data, names]).includes(value);
}

export function leakInWrite({ key, by, write, before, after }: Happening, scene: Scene): string | undefined {
  if (by !== "us" || after === undefined || isSecret(after)) return undefined;
  const { wishes, secrets } = scene.memory;
  // Without `render`, whatever is in the body of a member may have been put there on purpose.
  const content = scene.wish.desired || after.kind === "Event" ? after : { status: after.status };
  const declared = (): string =>
    JSON.stringify([before, wishes.map(({ objects, finalize }) => [objects.get(key), finalize.get(key)])]);
  // A pass for an earlier spec may derive the object from a newer value than that spec's wish has.
  const isMeantFor = (value: string): boolean => {
    const [text, source] = [declared(), secrets.get(value)];
    const isStale = wishes.length > 1 && [...secrets].some(([other, from]) => from === source && shows(text, other));
    return shows(text, value) || text.includes(NOT_YET) || isStale;
  };
  const leak = leakIn(content, scene, isMeantFor);
  return leak && `A secret is in an object that no spec put it in: ${write} gave ${nameOf(after)} ${leak}.`;
}

/** A Secret's uid is the salt of its stamps, so a reader of the workload must not find it there. */
export function saltInWrite({ key, by, write, after }: Happening, { cluster, wish }: Scene): string | undefined {
  const sources = by === "us" ? wish.stamps.flatMap(({ to, from }) => (to === key ? from : [])) : [];
  const salt = sources
    .flatMap((source) => (isSecret(source) ? (cluster.get(source) ?? []) : []))
    .find((secret) => JSON.stringify(templateOf(after) ?? "").includes(uidOf(secret)));
  return salt && `The salt of a stamp is beside it: ${write} gave ${nameOfKey(key)} the uid of ${nameOf(salt)}.`;
}

export function leakInText(said: Json, where: string, scene: Scene): string | undefined {
  const leak = leakIn(said, scene, () => false);
  return leak && `A secret is in ${where}: ${leak}.`;
}
