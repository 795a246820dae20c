import { isUtf8 } from "node:buffer";
import { Trouble, type Warn } from "../trouble.js";
import { countLines, type Document } from "./document.js";
import { leadingJson } from "./json.js";
import { yamlDocuments } from "./yaml.js";

/** The documents of one file, without the empty ones. As for kubectl, the content tells the format; the name does not. */
export function parseDocuments(bytes: Uint8Array, file: string, warn: Warn): Document[] {
  const text = decode(bytes, file, warn);
  const { documents, rest, line } = leadingJson(text, file);
  return [...documents, ...yamlDocuments(rest, { file, line }, warn)].filter(({ value }) => value !== null);
}

/** UTF-8, unless a byte order mark says UTF-16. The decoder drops the mark. */
function decode(bytes: Uint8Array, file: string, warn: Warn): string {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return new TextDecoder("utf-16le").decode(bytes);
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return new TextDecoder("utf-16be").decode(bytes);
  const text = new TextDecoder().decode(bytes);
  if (!isUtf8(bytes)) {
    const place = { file, line: 1 + countLines(text, 0, text.indexOf("\uFFFD")) };
    warn(new Trouble("bytes that are not UTF-8 are read as U+FFFD, as kubectl does", "Save the file as UTF-8.", place));
  }
  return text;
}
