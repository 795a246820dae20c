import * as t from "io-ts";
import type { PolicyRule } from "../analysis/permissions/grants.js";
import type { OwnerKind, SharedOptions } from "../controller/types.js";
import { AnyObject, Callback, closed, guard, list, open, struct, text } from "../model/decode/codecs.js";
import { Count } from "../model/desired.js";
import type { KubeObject } from "../model/object.js";

/** One kind that an operator serves. `manifests` prints its CRD if `kind` comes from `defineKind`. */
export interface OperatorKind<Owner = KubeObject> extends OwnerKind<Owner> {
  /** Owners, or only their `spec`s as `{ spec }`, from whose renders the rights follow. Default: only those made from the CRD. */
  readonly samples?: readonly object[];
  /** Manifests that need rights although no sample leads to them, such as those that an earlier version made. Default: none. */
  readonly alsoWants?: readonly KubeObject[];
}

/** What `runOperator` takes. */
export interface OperatorOptions<Owners extends readonly unknown[] = readonly KubeObject[]> extends Pick<
  SharedOptions,
  "options" | "workers" | "events" | "onOutcome"
> {
  /** The name of its Lease, account, roles and Deployment, and by default of its namespace. */
  readonly name: string;
  readonly kinds: { readonly [Index in keyof Owners]: OperatorKind<Owners[Index]> };
  /** How many owners a new version may restart at a time. Default: 1. */
  readonly maxRestarting?: number;
  /** For the Deployment. Its entry point has to be this program. Default: `NAME:latest`. */
  readonly image?: string;
  /** The CRDs of others' kinds that the renders use, which tell their plurals. They are not printed. Default: none. */
  readonly definitions?: readonly KubeObject[];
  /** More rights, for what your own functions do. They are granted in each namespace that is served. Default: none. */
  readonly rules?: readonly PolicyRule[];
  /** Default: the arguments of the process. */
  readonly args?: readonly string[];
}

export const LABEL = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;

const Texts = list(t.string);
const Manifests = list(AnyObject);
const ForTheController = guard("anything", (_): _ is unknown => true);

export const OperatorCodec: t.Mixed = struct(
  {
    name: text("a name of lower-case letters, digits and dashes", LABEL),
    kinds: t.intersection([
      list(
        struct(
          { kind: open({ apiVersion: t.string, kind: t.string }, {}), render: Callback },
          { calls: ForTheController, selector: ForTheController, samples: Manifests, alsoWants: Manifests },
        ),
      ),
      guard("at least one kind", (kinds): kinds is unknown => Array.isArray(kinds) && kinds.length > 0),
    ]),
  },
  {
    maxRestarting: Count,
    image: text("the name of an image", /^\S+$/),
    definitions: Manifests,
    rules: list(
      closed({ verbs: Texts, apiGroups: Texts, resources: Texts, resourceNames: Texts, nonResourceURLs: Texts }),
    ),
    args: Texts,
    options: ForTheController,
    workers: Count,
    events: t.boolean,
    onOutcome: Callback,
  },
);

/** What the controller is given of each kind. */
export function ownerKinds({ kinds }: OperatorOptions): OwnerKind[] {
  return kinds.map(({ samples: _, alsoWants: __, ...kind }) => kind);
}
