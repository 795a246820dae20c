// Lets a reconciler's requests through one at a time, in an order of our choosing.
import type { Reply, Request, Send } from "../../model/send.js";

interface Waiting {
  readonly request: Request;
  readonly resolve: (reply: Promise<Reply>) => void;
}

/** Microtasks without a new request, after which a reconciler is taken to have sent all that it can. */
const IDLE_MICROTASKS = 100;

/** `choose` picks among two or more writes that are in flight. Without it, requests pass as they come. */
export function oneAtATime(serve: Send, choose?: (count: number) => number): Send {
  const queue: Waiting[] = [];
  let serving = false;

  async function serveAll(): Promise<void> {
    serving = true;
    while (queue.length > 0) {
      // Reads go first, since each may let another write join the choice.
      const read = (): number => queue.findIndex(({ request }) => request.method === "GET");
      if (choose !== undefined && read() < 0) await untilIdle(() => queue.length);
      const index = choose === undefined || queue.length === 1 ? 0 : read() < 0 ? choose(queue.length) : read();
      for (const { request, resolve } of queue.splice(index, 1)) {
        const reply = serve(request);
        resolve(reply);
        await reply.catch(() => undefined);
      }
    }
    serving = false;
  }

  return (request) =>
    new Promise((resolve) => {
      queue.push({ request, resolve });
      if (!serving) void serveAll();
    });
}

async function untilIdle(count: () => number): Promise<void> {
  for (let idle = 0, seen = count(); idle < IDLE_MICROTASKS; idle++) {
    await Promise.resolve();
    if (count() !== seen) [idle, seen] = [0, count()];
  }
}
