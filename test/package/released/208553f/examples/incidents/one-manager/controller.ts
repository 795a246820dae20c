// Three phases write to one resource. Each used to need a field manager of its own, so as not to drop the others' fields.
import { ownedFields, type Desired } from "kubeplan";
import { conditions, crd, integer, list, text, type Resource } from "../resources.js";

type Condition = { readonly type: string; readonly status: string };
type Status = {
  readonly observedGeneration?: number;
  readonly renderedCommit?: string;
  readonly conditions?: readonly Condition[];
};
export type Package = Resource<{ readonly commit: string; readonly declaredGates: readonly string[] }, Status>;

export const definitions = [
  crd(
    "Package",
    { commit: text, declaredGates: list(text), readinessGates: list(text), lifecycle: text },
    { observedGeneration: integer, renderedCommit: text, conditions, gateCount: integer, repository: text },
  ),
];

export const MANAGER = "packages";
export const FORMER = ["packages-render", "packages-gates"];

const identity = ({ apiVersion, kind, metadata: { name, namespace } }: Package) => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
});

export function readyPhase(pkg: Package) {
  return {
    ...identity(pkg),
    status: { observedGeneration: pkg.metadata.generation, conditions: [{ type: "Ready", status: "True" }] },
  };
}

export function renderPhase(pkg: Package) {
  return {
    ...identity(pkg),
    status: { renderedCommit: pkg.spec.commit, conditions: [{ type: "Rendered", status: "True" }] },
  };
}

export function gatesPhase(pkg: Package) {
  return {
    ...identity(pkg),
    spec: { readinessGates: pkg.spec.declaredGates },
    status: { gateCount: pkg.spec.declaredGates.length },
  };
}

/** Rendering is slow, so it is skipped while its result stands. Its fields then have to be passed on. */
function lastRender(pkg: Package) {
  const { renderedCommit, conditions: all = [] }: Status =
    (ownedFields(pkg, [MANAGER, ...FORMER]) as Package | undefined)?.status ?? {};
  const rendered = all
    .filter(({ type, status }) => type === "Rendered" && status === "True")
    .map(({ type, status }) => ({ type, status }));
  return renderedCommit === pkg.spec.commit && rendered.length > 0
    ? { ...identity(pkg), status: { renderedCommit, conditions: rendered } }
    : undefined;
}

/** The fragments become one apply of the spec and one of the status. */
export function desired(pkg: Package): Desired {
  return {
    manager: MANAGER,
    owner: pkg,
    objects: [readyPhase(pkg), lastRender(pkg) ?? renderPhase(pkg), gatesPhase(pkg)],
    retire: FORMER,
    // The seed keeps `spec.lifecycle`, which no phase writes.
    takeOver: ["repositories-seed"],
  };
}
