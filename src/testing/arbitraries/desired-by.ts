// The render function of blueprints.
import type { Desired } from "../../model/desired.js";
import { stringAt } from "../../model/json/json.js";
import type { Live } from "../../model/live.js";
import type { ApiObject } from "../../model/object.js";
import { refOf } from "../../model/ref.js";
import { CHOICES, MANAGER, PLAIN_PART_NAMES, type Blueprint } from "./blueprints.js";
import { FORMER, HOME, SEEDER } from "./fixtures.js";
import { PARTS, type Piece } from "./parts.js";
import { annotated, core } from "./shapes.js";
import { applicationOf, wantedBy } from "./stateful/application.js";
import { licenceKey, passwordOf } from "./stateful/derived.js";
import { settingsOf } from "./stateful/settings.js";

/** While the owner has this annotation, its render goes wrong in the way that the value names. */
export const RENDER = "example.com/render";
export const BAD_RENDERS = ["throws", "is empty", "throws in derive", "has only its password", "is bare"] as const;
type BadRender = (typeof BAD_RENDERS)[number];

type Rendered = Desired & { readonly objects: readonly ApiObject[] };

/** A controller's pure half: from an owner that `ownerFor` made to all that it wants. */
export function desiredBy(owner: ApiObject): Rendered {
  const desired = soundRender(owner);
  const how = owner.metadata.annotations?.[RENDER] as BadRender | undefined;
  if (how === undefined) return desired;
  if (how === "throws") throw new Error("the chart cannot be fetched");
  if (how === "throws in derive") return { ...desired, derive: failQuotingLicence };
  if (how === "is bare") return { manager: desired.manager, owner, namespace: desired.namespace, objects: [] };
  const { derive: _, stamps: __, rollouts: ___, ...rest } = desired;
  const empty = { ...rest, objects: [], policy: { ...desired.policy, allowEmpty: false } };
  const derive = (live: Live<unknown>): never[] => {
    const app = applicationOf(settingsOf(blueprintOf(owner).parts), owner);
    // Nothing would tell the planner that a password which it first meets here opens a predecessor's data.
    if (!app.predecessor || live.get(core("Secret", `${app.name}-password`))) passwordOf(app, live);
    return [];
  };
  return how === "is empty" ? empty : { ...empty, derive };
}

function failQuotingLicence(live: Live<unknown>): never {
  throw new Error(`the licence "${licenceKey(live)}" is not accepted`);
}

function blueprintOf(owner: ApiObject): Blueprint {
  return JSON.parse(stringAt(owner, owner.kind === "ConfigMap" ? "data" : "spec", "blueprint") ?? "") as Blueprint;
}

function soundRender(owner: ApiObject): Rendered {
  const blueprint = blueprintOf(owner);
  const settings = settingsOf(blueprint.parts);
  const pieces: Piece[] = [...plainPieces(blueprint, owner), wantedBy(settings, owner)];
  const { stamps: _, ...fields } = pieces.reduce<Piece>((all, piece) => ({ ...all, ...piece }), {});
  const stamps = pieces.flatMap((piece) => piece.stamps ?? []);
  return {
    // Leaving `status` out means leaving it alone, so a blueprint without one asks for an empty one.
    ...(owner.kind !== "ConfigMap" && { status: {} }),
    ...fields,
    ...(stamps.length > 0 && { stamps }),
    ...(settings.filledIn && { retire: [FORMER] }),
    ...(blueprint.succeeds && { retire: [FORMER], takeOver: [SEEDER] }),
    manager: MANAGER,
    owner,
    namespace: owner.metadata.namespace ?? HOME,
    objects: pieces.flatMap(({ objects = [] }) => objects),
    policy: { allowEmpty: true, ...blueprint.policy },
  };
}

function plainPieces({ parts, choice }: Blueprint, owner: ApiObject): Piece[] {
  return PLAIN_PART_NAMES.flatMap((name): Piece[] => {
    const piece = parts[name] === undefined ? undefined : PARTS[name](refOf(owner))[parts[name]];
    // A stamp needs its workload.
    if (piece === undefined || (name === "stamp" && parts.web === undefined)) return [];
    const [first, ...rest] = piece.objects ?? [];
    if (first === undefined || choice?.[0] !== name || name === "fragment") return [piece];
    // Whether these two ever became ours would depend on the history.
    if (choice[1] === "create-only" && (name === "found" || name === "legacy")) return [piece];
    const [key, value] = CHOICES[choice[1]];
    return [{ ...piece, objects: [annotated(first, key, value), ...rest] }];
  });
}
