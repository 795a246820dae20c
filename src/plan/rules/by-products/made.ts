// What other controllers make for an object.
import * as t from "io-ts";
import { closed, guard, list, Name, RefCodec } from "../../../model/decode/codecs.js";
import type { ByProduct } from "../../../model/desired.js";
import { decode, errorsOf, labelOf } from "../../../model/decode/input-error.js";
import { NONE, isEmpty, objectAt, stringAt, type JsonObject } from "../../../model/json/json.js";
import { hasLabels, isSecret, type ApiObject } from "../../../model/object.js";
import { groupOf, makeRef, type GroupKind, type Identity } from "../../../model/ref.js";
import { calling, type Context } from "../../context.js";
import { resolveRef } from "../../links/declared.js";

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
const Telling = guard("at least one label or annotation", (proof): proof is object =>
  ["labels", "annotations"].some((key) => !isEmpty(objectAt(proof as JsonObject, key) ?? {})),
);
const ByProducts = list(
  t.type(
    { target: RefCodec, proof: t.intersection([closed({ labels: Strings, annotations: Strings }), Telling]) },
    "an object",
  ),
);

export function mayHaveByProducts({ kind }: GroupKind, { options }: Context): boolean {
  return kind === "Certificate" || options.byProducts !== undefined;
}

export function byProductsOf(object: ApiObject, context: Context): readonly ByProduct[] {
  const rules = context.options.byProducts;
  if (rules === undefined) return certificateSecret(object);
  const custom = rules.flatMap((rule, index) => {
    const at = `options.byProducts[${index}]`;
    const found: unknown = calling(context.errors, at, object, () => rule(object)) ?? [];
    if (!ByProducts.is(found)) {
      context.errors.push(...errorsOf(decode(ByProducts, found, at, labelOf(object))));
      return [];
    }
    return found.map(({ target, proof }) => {
      const { namespace } = resolveRef(target, object.metadata.namespace || context.namespace, context);
      return { target: makeRef(target.apiVersion, target.kind, namespace, target.name), proof };
    });
  });
  return [...certificateSecret(object), ...custom];
}

export function isProven({ metadata }: ApiObject, { proof }: ByProduct): boolean {
  return hasLabels(metadata.labels, proof.labels ?? {}) && hasLabels(metadata.annotations, proof.annotations ?? {});
}
