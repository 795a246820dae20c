import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { objectsIn } from "../../src/cli/read/lists.js";
import { parseDocuments } from "../../src/cli/read/parse.js";
import type { JsonObject } from "../../src/model/json/json.js";

/**
 * Real manifests are optional and stay outside the repository. `KUBEPLAN_CORPUS` names a folder of
 * `PROJECT/VERSION.yaml` files, with the CRDs that they take for granted in `crds/`.
 */
const CORPUS = process.env.KUBEPLAN_CORPUS;
const DEFINITIONS = "crds";

export interface CorpusProject {
  readonly name: string;
  /** Older first. */
  readonly versions: { readonly name: string; readonly objects: JsonObject[] }[];
}

export function corpusProjects(): CorpusProject[] {
  const projects = folders().filter((name) => name !== DEFINITIONS);
  return projects.map((name) => ({
    name,
    versions: filesOf(name).map((file) => ({ name: basename(file, ".yaml"), objects: objectsOfFile(file) })),
  }));
}

export function corpusDefinitions(): JsonObject[] {
  return filesOf(DEFINITIONS).flatMap(objectsOfFile);
}

export function corpusFiles(): string[] {
  return folders().flatMap(filesOf);
}

function folders(): string[] {
  const entries = CORPUS ? readdirSync(CORPUS, { withFileTypes: true }) : [];
  return entries.flatMap((entry) => (entry.isDirectory() ? [entry.name] : [])).toSorted();
}

/** Tags in ascending order, then anything else, such as a commit made after them. */
function filesOf(name: string): string[] {
  if (!CORPUS || !existsSync(join(CORPUS, name))) return [];
  const rank = (file: string): number => (/^v?\d+\.\d/.test(file) ? 0 : 1);
  return readdirSync(join(CORPUS, name))
    .filter((file) => file.endsWith(".yaml"))
    .toSorted((left, right) => rank(left) - rank(right) || left.localeCompare(right, "en", { numeric: true }))
    .map((file) => join(CORPUS, name, file));
}

function objectsOfFile(file: string): JsonObject[] {
  const documents = parseDocuments(readFileSync(file), file, ({ at, cause }) => {
    throw new Error(`${at.join()}: ${cause}`);
  });
  return documents.flatMap(objectsIn).map(({ value }) => value);
}
