// Reads kubeconfig files by kubectl's rules, and picks one context from them.
import { readFileSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { isLeft } from "fp-ts/lib/Either.js";
import type * as t from "io-ts";
import { parse } from "yaml";
import { decode } from "../../model/decode/input-error.js";
import { isList, isObject, listAt, stringAt, valueAt, type Json } from "../../model/json/json.js";
import { ConnectionError } from "./error.js";
import * as fields from "./fields.js";

/** One context, with absolute paths. */
export interface Context {
  readonly name: string;
  readonly namespace: string | undefined;
  readonly cluster: fields.Cluster;
  readonly user: fields.User;
}

interface Kubeconfig {
  readonly file: string;
  readonly content: Json;
}

type Section = "context" | "cluster" | "user";

/** Of several files, the first that has a name or a current context wins. */
export function readContext(files: readonly string[], chosen: string | undefined): Context {
  const configs = files.map(readKubeconfig);
  const name = chosen || configs.map(({ content }) => stringAt(content, "current-context")).find(Boolean);
  if (name === undefined) throw missing(configs, "context", "it has no current context");
  const context = entry(configs, "context", name, fields.ContextCodec).value;
  const cluster = entry(configs, "cluster", context.cluster, fields.ClusterCodec, fields.clashesOfCluster);
  const user = context.user && entry(configs, "user", context.user, fields.UserCodec, fields.clashesOfUser);
  return {
    name,
    namespace: context.namespace,
    cluster: withAbsolute(cluster.value, ["certificate-authority"], cluster.file),
    user: user ? withAbsolutePaths(user.value, user.file) : {},
  };
}

function readKubeconfig(file: string): Kubeconfig {
  const text = legacyHookDecode(readNamed(file));
  try {
    const content = (parse(text, { version: "1.1", uniqueKeys: false, logLevel: "error" }) ?? {}) as Json;
    if (isObject(content)) return { file, content };
  } catch {
    // The parser's message would quote the file, credentials and all.
  }
  throw new ConnectionError("this is not a valid kubeconfig", "Check it with kubectl config view.", file);
}

/** `field` is the field of a kubeconfig that names the file. */
export function readNamed(file: string, field?: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const why = code === "ENOENT" ? "there is no such file" : `it cannot be read (${code})`;
    throw new ConnectionError(why, field ? `Check ${field} in the kubeconfig.` : "Check the path.", file);
  }
}

function entry<T>(
  configs: readonly Kubeconfig[],
  section: Section,
  name: string,
  codec: t.Type<T>,
  clashesOf: (value: T) => fields.Clash[] = () => [],
): { readonly value: T; readonly file: string } {
  for (const { file, content } of configs) {
    const [found, again] = listAt(content, `${section}s`).filter((each) => stringAt(each, "name") === name);
    if (found === undefined) continue;
    const wrong = ([field, cause, remedy]: fields.Clash): ConnectionError =>
      new ConnectionError(`${section} ${name}: ${field}: ${cause}`, remedy, file);
    if (again !== undefined) throw wrong(["name", "it is used twice", "Rename or remove one of them."]);
    const read = decode(codec, withoutBlanks(valueAt(found, [section]) ?? {}), section);
    if (isLeft(read)) throw wrong([read.left[0].field ?? section, read.left[0].cause, read.left[0].remedy]);
    const [clash] = clashesOf(read.right);
    if (clash !== undefined) throw wrong(clash);
    return { value: read.right, file };
  }
  throw missing(configs, section, `it has no ${section} ${name}`);
}

function missing(configs: readonly Kubeconfig[], section: Section, reason: string): ConnectionError {
  const names = configs.flatMap(({ content }) => listAt(content, `${section}s`)).map((each) => stringAt(each, "name"));
  const choose = section === "context" ? "Pass --context with" : "Let the context name";
  const remedy = names.length === 0 ? `Add a ${section} to it.` : `${choose} one of: ${names.join(", ")}.`;
  return new ConnectionError(reason, remedy, configs.map(({ file }) => file).join(", "));
}

/** Go writes a field that is not set as null or as an empty text. Extensions are passed on as they are. */
function withoutBlanks(value: Json): Json {
  if (isList(value)) return value.map(withoutBlanks);
  if (!isObject(value)) return value;
  const set = Object.entries(value).filter(([, each]) => each !== "");
  return Object.fromEntries(
    set.flatMap(([key, each = null]) =>
      each === null ? [] : [[key, key === "extension" ? each : withoutBlanks(each)]],
    ),
  );
}

function withAbsolute<T extends object>(value: T, keys: readonly (keyof T)[], file: string): T {
  const paths = keys.flatMap((key) => (value[key] ? [[key, resolve(dirname(file), String(value[key]))] as const] : []));
  return { ...value, ...Object.fromEntries(paths) };
}

/** A command without a separator in it is looked up on the PATH. */
function withAbsolutePaths(user: fields.User, file: string): fields.User {
  const { exec } = user;
  const isPath = exec !== undefined && (exec.command.includes("/") || exec.command.includes(sep));
  return {
    ...withAbsolute(user, ["client-certificate", "client-key", "tokenFile"], file),
    ...(isPath && { exec: withAbsolute(exec, ["command"], file) }),
  };
}
