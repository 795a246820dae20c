/*
 * Any number of objects from a mix of applications. The server model is too slow for a million, so each design is
 * installed once under a placeholder name, and copies of its text get their own names, uids, versions and digests.
 */
import { redigested } from "../../src/diff/digest.js";
import type { ApiObject } from "../../src/index.js";
import { DIGEST } from "../../src/model/format.js";
import { canonical } from "../../src/model/json/json.js";
import { database, scheduledJob, webService, worker } from "./applications.js";
import { DEFINITIONS, namespaceCalled, platform } from "./definitions.js";
import { Random, times } from "./random.js";
import { beforeInstall, wantingNothing } from "./selections.js";
import { Server } from "./server.js";
import { MANAGER, paginate, snapshotAndPlan, writeOf, type Workload } from "./workload.js";

const SEED = 1;
const DESIGNS = 80;
const PLACEHOLDER = "placeholder";
const SHARES = [
  ...times(5, () => webService),
  ...times(2, () => worker),
  ...times(2, () => scheduledJob),
  ...times(1, () => database),
];

/** Every design must appear once, or the objects would not match the owner's inventory. */
export const SMALLEST_MIX = 1000;

const NAMESPACES: readonly ApiObject[] = times(DESIGNS, (index) => namespaceCalled(`team-${index}`));

/** What must exist before the mix can be installed. */
export const FIXTURES: readonly ApiObject[] = [...DEFINITIONS, ...NAMESPACES];

interface Stencil {
  readonly manifest: ApiObject;
  readonly manifestText: string;
  readonly bodyText: string;
  readonly live: ApiObject;
  readonly liveText: string;
}

interface Copy<T> {
  readonly original: T;
  readonly name: string;
}

function designs(namespace?: string): ApiObject[][] {
  const random = new Random(SEED);
  return NAMESPACES.flatMap(({ metadata }, index) => {
    const design = SHARES[index % SHARES.length];
    return design ? [design({ name: PLACEHOLDER, namespace: namespace ?? metadata.name, random })] : [];
  });
}

/** Takes the designs in turn. The last application may be cut short. */
function copies<T>(originals: readonly (readonly T[])[], size: number): Copy<T>[] {
  const random = new Random(SEED);
  const all: Copy<T>[] = [];
  for (let app = 0; all.length < size; app++) {
    const name = `${random.pick(["billing", "search", "catalog", "identity", "media", "orders"])}-${app}`;
    for (const original of originals[app % originals.length] ?? []) all.push({ original, name });
  }
  return all.slice(0, size);
}

function named(text: string, name: string): ApiObject {
  return JSON.parse(text.replaceAll(PLACEHOLDER, name)) as ApiObject;
}

export function mixManifests(size: number, namespace?: string): ApiObject[] {
  const texts = designs(namespace).map((design) => design.map((manifest) => JSON.stringify(manifest)));
  return copies(texts, size).map(({ original, name }) => named(original, name));
}

function liveCopy({ original: { bodyText, live, liveText }, name }: Copy<Stencil>, random: Random): string {
  const digestOf = ({ metadata }: ApiObject): string => metadata.annotations?.[DIGEST] ?? "";
  return liveText
    .replaceAll(PLACEHOLDER, name)
    .replace(digestOf(live), () => digestOf(redigested(named(bodyText, name))))
    .replace(`"uid":"${live.metadata.uid}"`, `"uid":"${random.uid()}"`)
    .replace(/"resourceVersion":"\d+"/, `"resourceVersion":"${random.between(2e6, 9e6)}"`);
}

/** The edit that a release would make. */
function edited(manifest: ApiObject): ApiObject {
  if (manifest.kind === "ConfigMap") return { ...manifest, data: { ...(manifest.data as object), RELEASE: "1.4.3" } };
  return JSON.parse(JSON.stringify(manifest).replaceAll("1.4.2", "1.4.3")) as ApiObject;
}

export type Scenario = "unchanged" | "changed" | "create" | "prune";

/** Every scenario has the same text, edits aside, so that all are measured against the same parse. `livePages` replace the plain cluster. */
export function mix(size: number, scenario: Scenario, livePages?: readonly string[]): Workload {
  const server = new Server(SEED);
  const fixtures = FIXTURES.map((object) => server.create(object));
  const newOwner = server.create(platform("main"));
  const originals = designs();
  const first = { manager: MANAGER, owner: newOwner, objects: originals.flat() };
  const { steps } = snapshotAndPlan({ live: [newOwner, ...fixtures], desired: first });
  const bodies = new Map(steps.map((step) => [writeOf(step.action, step.target), "body" in step ? step.body : {}]));
  const { owner, others } = server.install(first, fixtures);
  const stored = new Map(others.map((object) => [writeOf("create", object), object]));
  const stencilOf = (manifest: ApiObject): Stencil => {
    const key = writeOf("create", manifest);
    const live = stored.get(key) as ApiObject;
    const [manifestText, bodyText] = [JSON.stringify(manifest), JSON.stringify(bodies.get(key))];
    return { manifest, manifestText, bodyText, live, liveText: canonical(live) };
  };

  const members = copies(
    originals.map((design) => design.map(stencilOf)),
    size,
  );
  const changed = new Set(scenario === "changed" ? members.filter((_, index) => index % 100 === 99) : []);
  const writes = (action: string, all: Iterable<Copy<Stencil>>): string[] =>
    Array.from(all, ({ original, name }) => writeOf(action, original.manifest).replace(PLACEHOLDER, name));
  const random = new Random(SEED + 1);
  const text = {
    size,
    header: JSON.stringify({ manager: MANAGER, owner }),
    livePages: livePages ?? [
      ...paginate([...fixtures, owner], canonical),
      ...paginate(members, (copy) => liveCopy(copy, random)),
    ],
    manifestPages: paginate(members, (copy) => {
      const { manifest, manifestText } = copy.original;
      return (changed.has(copy) ? JSON.stringify(edited(manifest)) : manifestText).replaceAll(PLACEHOLDER, copy.name);
    }),
  };

  if (scenario === "create") return { ...text, select: beforeInstall(newOwner), writes: writes("create", members) };
  if (scenario === "prune") return { ...text, select: wantingNothing, writes: writes("delete", members) };
  return { ...text, writes: writes("update", changed) };
}
