import { toBase64 as bytesToBase64 } from "@exodus/bytes/base64.js";
import { latin1fromString } from "@exodus/bytes/single-byte.js";
import { utf8ToBytes } from "@noble/hashes/utils.js";

const ASCII = /^[\t-~]*$/;

/** The base64 of text in UTF-8. On short ASCII, which most values are, `btoa` takes a fifth of the library's time. */
export function toBase64(text: string): string {
  return ASCII.test(text) ? btoa(text) : bytesToBase64(utf8ToBytes(text));
}

/** One character for each byte. Like the API server, and unlike the library, `atob` allows line breaks and spare bits. */
export function fromBase64(encoded: string): string | undefined {
  try {
    return atob(encoded);
  } catch {
    return undefined;
  }
}

/** The text that some base64 holds in UTF-8. */
export function textFromBase64(encoded: string): string {
  return new TextDecoder("utf-8", { ignoreBOM: true }).decode(latin1fromString(fromBase64(encoded) ?? ""));
}
