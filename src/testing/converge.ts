// The shortest way to test a render function: let it run to its end, and look at the objects.
import { isLeft, right } from "fp-ts/lib/Either.js";
import type { KindDefinition } from "../analysis/crd/define-kind.js";
import type { OwnerKind } from "../controller/types.js";
import { explainErrors, explainOutcome } from "../explain/index.js";
import type { Desired } from "../model/desired.js";
import { DIGEST, setIdOf, setOf } from "../model/format.js";
import type { CallArgument } from "../model/live.js";
import type { ApiObject, KubeObject } from "../model/object.js";
import { describe, identityOf, refOf } from "../model/ref.js";
import type { Typed } from "../model/typed.js";
import { reconcile } from "../run/driver.js";
import type { ReconcileOptions } from "../run/options.js";
import { wireForm } from "./cluster/client.js";
import { createCluster } from "./cluster/cluster.js";
import type { Cluster } from "./cluster/types.js";

/** The options of `converge`. */
export interface ConvergeOptions<Owner> extends Pick<OwnerKind<Owner>, "calls"> {
  /** What `defineKind` returned. Its CRD is installed, and the owner needs no `apiVersion` and `kind`. Default: none. */
  readonly kind?: KindDefinition<Owner>;
  /** One with other objects or controllers, or with an earlier version of the owner. Default: a new one. */
  readonly cluster?: Cluster;
  /** For each pass. Default: none. */
  readonly options?: Pick<ReconcileOptions, "dependencies" | "byProducts" | "readiness">;
}

const MAX_PASSES = 60;
const PAUSE_MS = 10_000;

/**
 * Applies the owner to an in-memory cluster, and reconciles it until everything is ready. It resolves to the owner and
 * then its members, as the cluster has them. It rejects with the last outcome if the owner does not get there.
 */
export async function converge<Owner = KubeObject>(
  owner: KubeObject,
  render: OwnerKind<Owner>["render"],
  { kind, calls = {}, cluster = createCluster(), options }: ConvergeOptions<Owner> = {},
): Promise<ApiObject[]> {
  if (kind !== undefined) cluster.apply(kind.crd);
  const given = { apiVersion: kind?.apiVersion, kind: kind?.kind, ...wireForm(owner) } as ApiObject;
  const { namespace } = given.metadata ?? {};
  if (namespace) cluster.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
  const ref = refOf(cluster.apply(given));

  for (let passes = 1; ; passes++) {
    const live = cluster.get(ref) as ApiObject;
    const checked = kind?.check(live) ?? right(live);
    if (isLeft(checked)) throw new Error(explainErrors(checked.left));
    const current = checked.right as Typed<Owner>;
    const bound = Object.entries(calls).map(
      ([name, call]) => [name, (argument: CallArgument) => call(current, argument, cluster.send)] as const,
    );
    const outcome = await reconcile((await render(current)) as Desired, cluster.send, {
      ...options,
      now: cluster.now,
      sleep: cluster.advance,
      calls: Object.fromEntries(bound),
    });
    if (outcome.state === "converged" && outcome.writes.length + (outcome.unready?.length ?? 0) === 0) {
      const setId = setIdOf(identityOf(live));
      // Endpoints copy the labels of their Service, but not its annotations.
      return [
        live,
        ...cluster.list().filter((each) => setOf(each) === setId && each.metadata.annotations?.[DIGEST] !== undefined),
      ];
    }
    if (outcome.state === "invalid" || outcome.state === "blocked" || passes === MAX_PASSES)
      throw new Error(`${describe(ref)} does not converge.\n\n${explainOutcome(outcome)}`);
    cluster.advance(PAUSE_MS);
  }
}
