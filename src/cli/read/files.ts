import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { compareText } from "../../model/json/json.js";
import { fileError, inputError, ThrownInputError, type Warn } from "../errors.js";
import type { Document } from "./document.js";
import { MAX_FILE_MIB, MIB } from "./limits.js";
import { parseDocuments } from "./parse.js";

interface ReadOptions {
  readonly recursive: boolean;
  readonly stdin: () => AsyncIterable<Uint8Array>;
  readonly warn: Warn;
}

const MANIFEST = /\.(?:json|ya?ml)$/;

/** The documents of files, folders and standard input ("-"), in the order in which kubectl visits them. */
export async function readDocuments(paths: readonly string[], options: ReadOptions): Promise<Document[]> {
  const documents: Document[][] = [];
  for (const path of paths) {
    for (const file of path === "-" ? [path] : await filesAt(path, options)) {
      const name = file === "-" ? "<stdin>" : file;
      const bytes = await readBytes(file === "-" ? options.stdin() : createReadStream(file), name);
      if (bytes.length === 0 && (file !== path || paths.length > 1))
        options.warn(inputError("this file is empty", "Check that it was written whole.", { file: name }));
      documents.push(parseDocuments(bytes, name, options.warn));
    }
  }
  return documents.flat();
}

/** The files that `readDocuments` reads. */
export async function filesOf(paths: readonly string[], recursive: boolean): Promise<string[]> {
  const named = paths.filter((path) => path !== "-");
  return (await Promise.all(named.map((path) => filesAt(path, { recursive, warn: () => {} })))).flat();
}

async function filesAt(path: string, options: Omit<ReadOptions, "stdin">): Promise<string[]> {
  if (/^https?:\/\//.test(path)) {
    throw new ThrownInputError("kubeplan does not fetch URLs", 'Download the file, or pipe it to "-".', { file: path });
  }
  try {
    if (!(await stat(path)).isDirectory()) return [path];
    const files = await manifestsIn(path, options);
    if (files.length > 0) return files;
  } catch (error) {
    throw fileError(error, path);
  }
  const remedy = options.recursive ? "Check the path." : "Check the path, or add --recursive to read its subfolders.";
  throw new ThrownInputError("this folder holds no .yaml, .yml or .json file", remedy, { file: path });
}

/** Links to files are read. Links to folders are not followed, so there can be no loop. */
async function manifestsIn(folder: string, options: Omit<ReadOptions, "stdin">): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  const files: string[][] = [];
  for (const entry of entries.toSorted((left, right) => compareText(left.name, right.name))) {
    const path = join(folder, entry.name);
    if (!entry.isDirectory()) files.push(MANIFEST.test(entry.name) ? [path] : []);
    else if (options.recursive) files.push(await manifestsIn(path, options));
    else if (!entry.name.startsWith("."))
      options.warn(inputError("this subfolder is not read", "Add --recursive if it holds manifests.", { file: path }));
  }
  return files.flat();
}

/** Counts as it reads, since a pipe does not tell its size. */
async function readBytes(stream: AsyncIterable<Uint8Array>, file: string): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of stream) {
      size += chunk.length;
      if (size > MAX_FILE_MIB * MIB)
        throw new ThrownInputError(`it is larger than ${MAX_FILE_MIB} MiB`, "Split it into several files.", { file });
      chunks.push(chunk);
    }
  } catch (error) {
    throw fileError(error, file);
  }
  return Buffer.concat(chunks);
}
