// The options of a check, from the command's flags and files.
import { stat } from "node:fs/promises";
import { stringAt } from "../../model/json/json.js";
import { CRD } from "../../model/kinds/custom.js";
import type { ApiObject } from "../../model/object.js";
import { groupOf } from "../../model/ref.js";
import { messageOf } from "../../model/thrown.js";
import { fromCrd } from "../../testing/arbitraries/crd.js";
import { createCluster } from "../../testing/cluster/cluster.js";
import { FINDS_A_CLUSTER } from "../../testing/server/program/process.js";
import type { Options } from "../../testing/server/program/study.js";
import { fileError, ThrownInputError, type Warn } from "../errors.js";
import type { Document } from "../read/document.js";
import { readDocuments } from "../read/files.js";
import { objectsIn } from "../read/lists.js";
import type { Terminal } from "../terminal.js";
import { describeSpec } from "./describe.js";
import type { CheckFlags } from "./flags.js";

type Manifest = Document<ApiObject>;

const IS_DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class";
const DEFAULT_CLASS = {
  apiVersion: "storage.k8s.io/v1",
  kind: "StorageClass",
  metadata: { name: "standard", annotations: { [IS_DEFAULT_CLASS]: "true" } },
  provisioner: "example.com/disks",
  allowVolumeExpansion: true,
};

const withinSpec = (field: string): string => field.replace(/^\.?spec\./, "");

const isDefinition = ({ value }: Manifest): boolean => value.kind === CRD.kind;

const defines = ({ value: crd }: Manifest, { value }: Manifest): boolean =>
  stringAt(crd, "spec", "names", "kind") === value.kind && stringAt(crd, "spec", "group") === groupOf(value.apiVersion);

/** `sample` is the owner as the user wrote it, if they did. */
export async function readCheck(
  program: readonly string[],
  flags: CheckFlags,
  terminal: Terminal,
  warn: Warn,
): Promise<Options & { readonly sample: ApiObject | undefined }> {
  const read = async (paths: readonly string[]): Promise<Manifest[]> =>
    (await readDocuments(paths, { recursive: true, stdin: terminal.stdin, warn }))
      .flatMap(objectsIn)
      .flatMap(asManifest);
  const definitions = (await read([flags.crd])).filter(isDefinition);
  const samples = await read(flags.sample === undefined ? [] : [flags.sample]);
  const { crd, sample } = chooseOwner(definitions, samples, flags);
  // Further owners in the sample's file would make the story hard to follow.
  const others = [...samples.filter((each) => !defines(crd, each)), ...(await read(flags.manifest ?? []))];
  const manifests = [...definitions, ...others];
  const hasClass = manifests.some(({ value }) => value.metadata.annotations?.[IS_DEFAULT_CLASS] === "true");
  const objects = [
    ...(hasClass ? [] : [DEFAULT_CLASS]),
    ...namespaceOf(sample),
    ...manifests.map(({ value }) => asNew(value)),
  ];
  const { specs, owner } = blaming(sample ?? crd, "Correct that file.", () => fromCrd(crd.value, {}, sample?.value));
  checkLoads(manifests, objects);
  if (flags.cwd !== undefined) await checkFolder(flags.cwd);
  return {
    specs,
    owner: owner as Options["owner"],
    objects,
    sample: sample?.value,
    cluster: { pods: { model: "full" } },
    describe: describeSpec,
    program,
    env: Object.fromEntries((flags.env ?? []).map(variableOf)),
    cwd: flags.cwd,
    budgetMs: flags.budget,
    silenceMs: flags.silence,
    retryMs: flags.retry,
    preset: flags.preset,
    seed: flags.seed,
    inert: flags.inert?.map(withinSpec),
    immutable: flags.immutable?.map(withinSpec),
    tolerate: flags.tolerate,
    exempt: exempting(flags.exempt ?? []),
    converged: flags.ignoreReadiness ? () => true : undefined,
  };
}

function asManifest(document: Document): Manifest[] {
  const [apiVersion, kind] = [stringAt(document.value, "apiVersion"), stringAt(document.value, "kind")];
  // Folders of CRDs and of samples tend to have one, and it need not say what it is.
  if (/(?:^|[/\\])kustomiz\w+\.ya?ml$/.test(document.file)) return [];
  if (apiVersion && kind && stringAt(document.value, "metadata", "name")) return [document as Manifest];
  throw new ThrownInputError(
    "this is not a Kubernetes object",
    "Give it apiVersion, kind and metadata.name.",
    document,
  );
}

function chooseOwner(
  definitions: readonly Manifest[],
  samples: readonly Manifest[],
  flags: CheckFlags,
): { readonly crd: Manifest; readonly sample?: Manifest } {
  const kinds = definitions.map(({ value }) => stringAt(value, "spec", "names", "kind")).join(", ");
  const [first, ...more] = definitions;
  if (first === undefined)
    throw new ThrownInputError("it holds no CustomResourceDefinition", "Give the owner's CRD.", { file: flags.crd });
  if (flags.sample === undefined) {
    if (more.length === 0) return { crd: first };
    throw new ThrownInputError(`it defines ${kinds}`, "Add --sample, to say which is the owner.", { file: flags.crd });
  }
  for (const sample of samples) {
    const crd = definitions.find((each) => defines(each, sample));
    if (crd !== undefined) return { crd, sample };
  }
  const remedy = `Give an object of the kind ${kinds}, with its apiVersion.`;
  throw new ThrownInputError("it holds no object that --crd defines", remedy, { file: flags.sample });
}

function namespaceOf(sample: Manifest | undefined): ApiObject[] {
  const name = sample?.value.metadata.namespace;
  return name ? [{ apiVersion: "v1", kind: "Namespace", metadata: { name } }] : [];
}

/** What `kubectl get` printed belongs to another cluster. */
function asNew({ status: _, metadata, ...content }: ApiObject): ApiObject {
  const { name, namespace, labels, annotations } = metadata;
  return { ...content, metadata: { name, namespace, labels, annotations } };
}

function checkLoads(manifests: readonly Manifest[], objects: readonly ApiObject[]): void {
  const load = (some: readonly ApiObject[]) => (): unknown => createCluster({ objects: some });
  try {
    load(objects)();
  } catch {
    const ordered = [...manifests.filter(isDefinition), ...manifests.filter((each) => !isDefinition(each))];
    for (const [index, manifest] of ordered.entries())
      blaming(
        manifest,
        "Correct it, or add its CRD.",
        load(ordered.slice(0, index + 1).map(({ value }) => asNew(value))),
      );
  }
}

function blaming<T>(place: Manifest, remedy: string, make: () => T): T {
  try {
    return make();
  } catch (error) {
    throw new ThrownInputError(messageOf(error).replace(/^fromCrd /, "the check "), remedy, place);
  }
}

async function checkFolder(path: string): Promise<void> {
  const found = await stat(path).catch((error: unknown) => Promise.reject(fileError(error, path)));
  if (!found.isDirectory()) throw new ThrownInputError("it is not a folder", "Check --cwd.", { file: path });
}

/** A name alone passes on the caller's own value. */
function variableOf(text: string): [string, string] {
  const [, name = "", value = process.env[name]] = /^([^=]*)(?:=(.*))?$/s.exec(text) ?? [];
  if (name === "" || value === undefined)
    throw new ThrownInputError(
      `--env ${name} has no ${name ? "value" : "name"}`,
      "Write it as NAME=value, or export it.",
    );
  if (FINDS_A_CLUSTER.test(name))
    throw new ThrownInputError(`--env ${name} could lead the program to another cluster`, "Leave it out.");
  return [name, value];
}

function exempting(patterns: readonly string[]): Options["exempt"] {
  const parsed = patterns.map((pattern) => {
    const [, kind, name, field] = /^(\w+)(?:\/([^:]+))?(?::(.+))?$/.exec(pattern) ?? [];
    if (kind !== undefined) return { kind: kind.toLowerCase(), name, field };
    throw new ThrownInputError(
      `--exempt ${pattern} cannot be read`,
      "Write it as Secret, Secret/login or Secret/login:data.token.",
    );
  });
  const isWithin = (field: string | undefined, outer: string): boolean =>
    field !== undefined && field.startsWith(outer) && /^(?:$|[.[])/.test(field.slice(outer.length));
  return (object, field) =>
    parsed.some(
      (each) =>
        each.kind === object.kind.toLowerCase() &&
        (each.name ?? object.metadata.name) === object.metadata.name &&
        (each.field === undefined || isWithin(field, each.field)),
    );
}
