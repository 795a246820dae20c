import { isUtf8 } from "node:buffer";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { inputError, type Warn } from "../errors.js";
import { countLines, type Document } from "./document.js";
import { leadingJson } from "./json.js";
import { yamlDocuments } from "./yaml.js";

/** The documents of one file, without the empty ones. Like kubectl, it tells JSON from YAML by content. */
export function parseDocuments(bytes: Uint8Array, file: string, warn: Warn): Document[] {
  const text = legacyHookDecode(bytes);
  const replaced = text.indexOf("\uFFFD");
  if (replaced >= 0 && !isUtf8(bytes)) {
    const place = { file, line: 1 + countLines(text, 0, replaced) };
    warn(inputError("bytes that are not UTF-8 are read as U+FFFD, as kubectl does", "Save the file as UTF-8.", place));
  }
  const { documents, rest, line } = leadingJson(text, file);
  return [...documents, ...yamlDocuments(rest, { file, line }, warn)].filter(({ value }) => value !== null);
}
