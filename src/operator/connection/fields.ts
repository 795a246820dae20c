// Every field of a kubeconfig's cluster and user. Any other is an error, because it may have been meant to protect.
import * as t from "io-ts";
import { closed, list, oneOf, open, struct, text } from "../../model/decode/codecs.js";

const Base64 = text("base64", /^[\w+/=\s]+$/);
const Extensions = list(open({ name: t.string }, { extension: t.unknown }));

export const ClusterCodec = struct(
  { server: text("a URL that starts with https:// or http://", /^https?:\/\/[^\s/?#@]+(?:\/[^\s?#]*)?$/) },
  {
    "tls-server-name": t.string,
    "insecure-skip-tls-verify": t.boolean,
    "certificate-authority": t.string,
    "certificate-authority-data": Base64,
    "proxy-url": text("a URL that starts with http://, https:// or socks5://", /^(?:https?|socks5):\/\/\S+$/),
    // No request asks for compression, so there is none to disable.
    "disable-compression": t.boolean,
    extensions: Extensions,
  },
);

const ExecCodec = struct(
  { command: t.string, apiVersion: oneOf("client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1") },
  {
    args: list(t.string),
    env: list(struct({ name: t.string }, { value: t.string })),
    installHint: t.string,
    provideClusterInfo: t.boolean,
    interactiveMode: oneOf("Never", "IfAvailable", "Always"),
  },
);

export const UserCodec = closed({
  "client-certificate": t.string,
  "client-certificate-data": Base64,
  "client-key": t.string,
  "client-key-data": Base64,
  token: text("a token without spaces in it", /^\s*[!-~]+\s*$/),
  tokenFile: t.string,
  as: t.string,
  "as-uid": t.string,
  "as-groups": list(t.string),
  "as-user-extra": t.record(t.string, list(t.string), "a map of lists"),
  username: t.string,
  password: t.string,
  "auth-provider": open({ name: t.string }, { config: t.record(t.string, t.unknown, "a map") }),
  exec: ExecCodec,
  extensions: Extensions,
});

export const ContextCodec = open({ cluster: t.string }, { user: t.string, namespace: t.string });

export type Cluster = t.TypeOf<typeof ClusterCodec>;
export type User = t.TypeOf<typeof UserCodec>;
export type Exec = t.TypeOf<typeof ExecCodec>;

/** A field's name, and what is wrong with it in the company of the others. */
export type Clash = readonly [field: string, cause: string, remedy: string];

type Fields = Readonly<Record<string, unknown>>;

function excluding(fields: Fields, pairs: readonly (readonly [string, string])[]): Clash[] {
  return pairs
    .filter(([one, other]) => fields[one] && fields[other])
    .map(([one, other]) => [one, `it cannot be used with ${other}`, "Remove one of them."]);
}

export function clashesOfCluster(cluster: Cluster): Clash[] {
  return excluding(cluster, [
    ["certificate-authority", "certificate-authority-data"],
    ["insecure-skip-tls-verify", "certificate-authority"],
    ["insecure-skip-tls-verify", "certificate-authority-data"],
  ]);
}

export function clashesOfUser(user: User): Clash[] {
  const given = (...names: (keyof User)[]): (keyof User)[] => names.filter((name) => user[name] !== undefined);
  const needing = (names: (keyof User)[], ...needed: (keyof User)[]): Clash[] =>
    given(...needed).length > 0
      ? []
      : given(...names).map((name) => [name, `it needs ${needed.join(" or ")}`, "Add that field."]);
  const provider = user["auth-provider"];
  const unsupported: Clash = ["auth-provider", "only oidc is supported", "Use your provider's exec plugin."];
  return [
    ...excluding(user, [
      ["client-certificate", "client-certificate-data"],
      ["client-key", "client-key-data"],
      ["username", "token"],
      ["username", "tokenFile"],
      ["auth-provider", "exec"],
    ]),
    ...needing(["client-certificate", "client-certificate-data"], "client-key", "client-key-data"),
    ...needing(["as-uid", "as-groups", "as-user-extra"], "as"),
    ...needing(["password"], "username"),
    ...(provider === undefined || provider.name === "oidc" ? [] : [unsupported]),
  ];
}
