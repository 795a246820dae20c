// What other controllers make for an object.
import * as E from "fp-ts/lib/Either.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { pipe } from "fp-ts/lib/function.js";
import * as t from "io-ts";
import { closed, guard, list, Name, RefCodec } from "../../model/decode/codecs.js";
import { errorsOf, type Checked, type InputError } from "../../model/decode/input-error.js";
import { isEmpty, NONE, objectAt, stringAt, type JsonObject } from "../../model/json/json.js";
import { hasLabels, isSecret, type ApiObject } from "../../model/object.js";
import type { ByProduct } from "../../model/plan-options.js";
import { groupOf, identityOfRef, makeRef, sameIdentity, type Identity } from "../../model/ref.js";
import { callEach } from "../input/callbacks.js";
import type { Context } from "../input/context.js";
import { resolveRef } from "../input/refs.js";

const CERT_MANAGER = "cert-manager.io";
const CERTIFICATE_NAME = "cert-manager.io/certificate-name";

/** cert-manager keeps a Secret when its Certificate goes, and a new Certificate of that name would reuse the key. */
function certificateSecret(object: ApiObject): readonly ByProduct[] {
  const name =
    object.kind === "Certificate" && groupOf(object.apiVersion) === CERT_MANAGER
      ? stringAt(object, "spec", "secretName")
      : undefined;
  if (name === undefined || !Name.is(name)) return NONE;
  return [
    {
      target: makeRef("v1", "Secret", object.metadata.namespace, name),
      proof: { annotations: { [CERTIFICATE_NAME]: object.metadata.name } },
    },
  ];
}

/** The Certificate that a Secret says it was issued for. */
export function certificateOf(secret: ApiObject): Identity | undefined {
  const name = isSecret(secret) ? secret.metadata.annotations?.[CERTIFICATE_NAME] : undefined;
  return Name.is(name)
    ? { group: CERT_MANAGER, kind: "Certificate", namespace: secret.metadata.namespace ?? "", name }
    : undefined;
}

const Strings = t.record(t.string, t.string, "a map of strings");
const NonEmptyProof = guard("at least one label or annotation", (proof): proof is object =>
  ["labels", "annotations"].some((key) => !isEmpty(objectAt(proof as JsonObject, key) ?? {})),
);
const ByProductsCodec = list(
  t.type(
    { target: RefCodec, proof: t.intersection([closed({ labels: Strings, annotations: Strings }), NonEmptyProof]) },
    "an object",
  ),
);

export function mayHaveByProducts({ kind }: { readonly kind: string }, { options }: Context): boolean {
  return kind === "Certificate" || options.byProducts !== undefined;
}

export interface ByProducts {
  /** For one of the objects that were given. */
  readonly of: (maker: ApiObject) => readonly ByProduct[];
  readonly errors: readonly InputError[];
}

/** The by-products of some objects, with what went wrong in the functions of `options.byProducts`. */
export function byProductsOf(makers: readonly ApiObject[], context: Context): ByProducts {
  if (context.options.byProducts === undefined) return { of: certificateSecret, errors: NONE };
  const declared = new Map(makers.map((maker) => [maker, declaredFor(maker, context)]));
  const of = (maker: ApiObject): ByProduct[] => [
    ...certificateSecret(maker),
    ...RA.rights([declared.get(maker) ?? E.right([])]).flat(),
  ];
  return { of, errors: [...declared.values()].flatMap(errorsOf) };
}

function declaredFor(maker: ApiObject, context: Context): Checked<readonly ByProduct[]> {
  const inNamespace = ({ target, proof }: ByProduct): ByProduct => {
    const { namespace } = resolveRef(target, context, maker.metadata.namespace || context.namespace);
    return { target: makeRef(target.apiVersion, target.kind, namespace, target.name), proof };
  };
  return pipe(callEach("byProducts", ByProductsCodec, maker, context), E.map(RA.map(inNamespace)));
}

export function includesTarget(byProducts: readonly ByProduct[], identity: Identity): boolean {
  return byProducts.some(({ target }) => sameIdentity(identityOfRef(target), identity));
}

export function isProven({ metadata }: ApiObject, { proof }: ByProduct): boolean {
  return hasLabels(metadata.labels, proof.labels ?? {}) && hasLabels(metadata.annotations, proof.annotations ?? {});
}
