// Cache of compiled patterns. A CRD's patterns are Go's, which JavaScript reads differently or not at all.
import { RE2JS } from "re2js";

const MAX_KEPT = 1000;
const compiled = new Map<string, RE2JS | undefined>();

/** A server would have refused the CRD if the pattern does not compile. Here it lets everything pass. */
export function matches(pattern: string, text: string): boolean {
  if (!compiled.has(pattern)) {
    if (compiled.size >= MAX_KEPT) compiled.clear();
    compiled.set(pattern, compile(pattern));
  }
  return compiled.get(pattern)?.matcher(text).find() ?? true;
}

function compile(pattern: string): RE2JS | undefined {
  try {
    return RE2JS.compile(pattern);
  } catch {
    return undefined;
  }
}
