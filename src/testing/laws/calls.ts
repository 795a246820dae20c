// Outside calls under test. Their functions keep the outside system in the cluster, as objects that they write through
// `send`. So every fault of a request can meet a call, and the laws about writes and end states cover what it makes.
import type { ApiObject } from "../../model/object.js";
import type { Request, Send } from "../../model/send.js";
import type { Calls, LawOptions } from "./types.js";

const HEADER = "x-outside-call";

export const isOfCall = ({ headers }: Request): boolean => HEADER in headers;

/** The functions for one owner's calls. */
export function callsFor(
  makeCalls: NonNullable<LawOptions<unknown>["calls"]>,
  send: Send,
  owner: ApiObject,
  onSuccess?: (name: string) => void,
): Calls {
  const marked: Send = (request) => send({ ...request, headers: { ...request.headers, [HEADER]: "true" } });
  const observed = Object.entries(makeCalls(marked, owner)).map(([name, make]): [string, Calls[string]] => [
    name,
    async (argument) => {
      const value: unknown = await make(argument);
      onSuccess?.(name);
      return value;
    },
  ]);
  return Object.fromEntries(observed);
}
