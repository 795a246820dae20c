// A `Send` from any `fetch`.
import type { Request, Send, StreamedReply } from "../model/send.js";
import { urlOf } from "./over-http.js";

interface FetchInit {
  readonly method: string;
  readonly headers: Record<string, string>;
  readonly body?: string;
  readonly signal?: AbortSignal;
  readonly redirect: "manual";
}

interface FetchResponse {
  readonly status: number;
  readonly headers: { forEach(visit: (value: string, name: string) => void): void };
  text(): Promise<string>;
  /** For watches: an async iterable of bytes. */
  readonly body?: unknown;
}

/** The options of `fromFetch`. */
export interface FetchOptions {
  /** A bearer token. A function is asked for each request, so that the token can rotate. Default: none. */
  readonly token?: string | (() => string | Promise<string>);
}

/** Sends with `fetch`, which keeps connections alive by itself. For a private CA, pass a `fetch` that trusts it. */
export function fromFetch(
  fetch: (url: string, init: FetchInit) => Promise<FetchResponse>,
  server: string,
  { token }: FetchOptions = {},
): Send {
  const open = async ({ method, path, headers: given, body, signal }: Request): Promise<FetchResponse> => {
    const bearer = typeof token === "function" ? await token() : token;
    const headers = bearer === undefined ? given : { ...given, authorization: authorization(bearer) };
    // Following a redirect could turn a write into a GET, whose success would pass for the write's.
    const init: FetchInit = { method, headers, body, signal, redirect: "manual" };
    return fetch(urlOf(server, path), init).catch(withCause);
  };
  const stream = async (request: Request): Promise<StreamedReply> => {
    const response = await open(request);
    return { ...headOf(response), body: asText((response.body ?? []) as AsyncIterable<Uint8Array>) };
  };
  const send: Send = async (request) => {
    const response = await open(request);
    return { ...headOf(response), body: await response.text() };
  };
  return Object.assign(send, { stream });
}

function headOf(response: FetchResponse): Omit<StreamedReply, "body"> {
  const headers: Record<string, string> = {};
  response.headers.forEach((value, name) => (headers[name] = value));
  return { status: response.status, headers };
}

async function* asText(chunks: AsyncIterable<Uint8Array>): AsyncIterable<string> {
  const decoder = new TextDecoder();
  for await (const chunk of chunks) yield decoder.decode(chunk, { stream: true });
}

/** `fetch` would refuse a malformed token with an error that quotes it. */
function authorization(token: string): string {
  if (!/^\s*[!-~]+\s*$/.test(token)) throw new Error("the token is empty, or holds characters that no token has");
  return `Bearer ${token.trim()}`;
}

/** Node says only "fetch failed", and puts the reason in `cause`. */
function withCause(error: unknown): never {
  if (!(error instanceof Error && error.cause instanceof Error)) throw error;
  throw new Error(`${error.message}: ${error.cause.message}`, { cause: error });
}
