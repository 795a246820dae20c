// What proves who we are, and how long it is kept.
import { toUndefined, tryCatch } from "fp-ts/lib/Option.js";
import { numberAt, parseJson } from "../../model/json/json.js";
import { ConnectionError } from "./error.js";
import { isPair, runPlugin, type Credentials } from "./exec-plugin.js";
import type { Cluster, User } from "./fields.js";
import { readNamed, type Context } from "./kubeconfig.js";

/** Files are read again this often, because the kubelet and others replace them before they expire. */
const REREAD_MS = 60_000;

export interface CredentialSource {
  /** Requests that ask at the same time share one run of a plugin. */
  readonly get: () => Promise<Credentials>;
  /** The server has refused these, so the next request gets new ones. */
  readonly forget: (refused: Credentials) => void;
}

/** Throws at once if a file that the context names cannot be read. */
export function credentialsOf({ user, cluster }: Context, env: NodeJS.ProcessEnv): CredentialSource {
  let stored = storedCredentials(user);
  // As in kubectl, a plugin is not run for a user who has other credentials.
  const plugin = stored.authorization === undefined && stored.cert === undefined ? user.exec : undefined;
  let current = plugin ? undefined : stored;
  let pending: Promise<Credentials> | undefined;
  const renew = async (): Promise<Credentials> => {
    if (plugin) return (current = await runPlugin(plugin, cluster, env));
    try {
      stored = storedCredentials(user);
    } catch {
      // A file may be missing while it is being replaced, and what it held may still be valid.
    }
    return (current = stored);
  };
  return {
    get: async () =>
      current !== undefined && Date.now() < current.expiresAt
        ? current
        : (pending ??= renew().finally(() => (pending = undefined))),
    forget: (refused) => {
      if (refused === current) current = undefined;
    },
  };
}

/** The authority to trust. Its file is read again, since a cluster's CA can be rotated. Throws at once if it cannot be read. */
export function authorityOf(cluster: Cluster): () => string | undefined {
  const read = (): string | undefined => pemOf(cluster, "certificate-authority");
  let [pem, readAt] = [read(), Date.now()];
  return () => {
    if (Date.now() >= readAt + REREAD_MS) [pem, readAt] = [toUndefined(tryCatch(read)) ?? pem, Date.now()];
    return pem;
  };
}

/** A certificate or key, from the field that holds it or the one that names its file. */
function pemOf<Field extends string>(
  fields: Partial<Record<Field | `${Field}-data`, string>>,
  field: Field,
): string | undefined {
  const [file, data] = [fields[field], fields[`${field}-data`]];
  const text = (file ? readNamed(file, field) : data && Buffer.from(data, "base64"))?.toString();
  // A file that is being written may end in the middle of a block.
  if (text === undefined || /-----END [^\n]*-----/.test(text.slice(text.lastIndexOf("-----BEGIN ")))) return text;
  throw new ConnectionError(
    `${file ? field : `${field}-data`} holds no whole PEM block`,
    "Check the kubeconfig.",
    file,
  );
}

function storedCredentials(user: User): Credentials {
  const token = tokenOf(user);
  const [cert, key] = [pemOf(user, "client-certificate"), pemOf(user, "client-key")];
  // Two files are not replaced at the same moment.
  if (cert !== undefined && !isPair(cert, key))
    throw new ConnectionError("client-certificate and client-key are no valid pair", "Check the kubeconfig.");
  const basic = user.username && Buffer.from(`${user.username}:${user.password ?? ""}`).toString("base64");
  return {
    authorization: token ? `Bearer ${token}` : basic && `Basic ${basic}`,
    cert,
    key,
    expiresAt: Date.now() + REREAD_MS,
  };
}

function tokenOf(user: User): string | undefined {
  const [{ tokenFile }, token] = [user, user.token?.trim()];
  if (tokenFile === undefined) return token ?? identityToken(user);
  return token === undefined ? tokenIn(tokenFile) : (toUndefined(tryCatch(() => tokenIn(tokenFile))) ?? token);
}

function tokenIn(file: string): string {
  const token = readNamed(file, "tokenFile").toString().trim();
  if (/^[!-~]+$/.test(token)) return token;
  throw new ConnectionError("it holds no token", "Check tokenFile in the kubeconfig.", file);
}

/** Renewing it would mean writing to the kubeconfig, since a refresh token may serve only once. */
function identityToken({ "auth-provider": provider }: User): string | undefined {
  if (provider === undefined) return undefined;
  const token = provider.config?.["id-token"];
  const claims = typeof token === "string" ? Buffer.from(token.split(".")[1] ?? "", "base64url").toString() : "";
  if (1000 * (numberAt(parseJson(claims), "exp") ?? 0) > Date.now()) return String(token);
  const remedy = "Run any kubectl command to renew it, or use an exec plugin such as kubelogin.";
  throw new ConnectionError("the id-token of auth-provider is missing or has expired", remedy);
}
