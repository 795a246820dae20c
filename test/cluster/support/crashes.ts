// Crashes a pass before each write or call, crashes the next one just after it, and lets the third go by.
import type { Send } from "kubeplan";
import { isWrite } from "../../support/world.js";

/** Without what differs each time that a write is planned: versions, times, and new or encoded values. */
const shapeOf = (body = ""): string =>
  body.replaceAll(/"resourceVersion":"\d+"|\d{4}-[\d-]+T[\d:]+Z|:"[\w+/=]{24,}"/g, "");

export class Crashes {
  readonly counts = { write: 0, call: 0 };
  readonly #met = new Map<string, number>();
  #pass = new AbortController();

  /** From now on, each write and call is a new one again. */
  forget(): void {
    this.#met.clear();
  }

  /** The signal aborts when the pass has crashed. After that, it can do nothing more. */
  newPass(): AbortSignal {
    return (this.#pass = new AbortController()).signal;
  }

  sending(send: Send): Send {
    return (request) =>
      isWrite(request)
        ? this.around("write", `${request.method} ${request.path} ${shapeOf(request.body)}`, () => send(request))
        : send(request);
  }

  async around<T>(sort: "write" | "call", what: string, act: () => Promise<T>): Promise<T> {
    const [pass, times] = [this.#pass, this.#met.get(what) ?? 0];
    pass.signal.throwIfAborted();
    this.#met.set(what, times + 1);
    if (times >= 2) return act();
    if (times === 1) await act().catch(() => {});
    this.counts[sort]++;
    pass.abort();
    throw new Error("crashed");
  }
}
