// A system outside the cluster, which keeps what calls have made and can fail or hang.
import type { CallArgument } from "kubeplan";

export class Outside {
  /** The input that each thing was last made with. */
  readonly things = new Map<string, unknown>();
  readonly log: string[] = [];
  readonly given: Omit<CallArgument, "signal">[] = [];
  /** Entries such as "make a". */
  readonly failing = new Set<string>();
  readonly hanging = new Set<string>();
  aborted = 0;

  readonly calls = {
    make: this.#logged(
      "make",
      ({ id, input }) => (this.things.set(id, input), { token: `token-of-${id}-${this.log.length}` }),
    ),
    drop: this.#logged("drop", ({ id }) => void this.things.delete(id)),
  };

  /** The calls since the last time. */
  take(): string[] {
    return this.log.splice(0);
  }

  #logged(name: string, act: (call: CallArgument) => unknown) {
    return async ({ signal, ...call }: CallArgument) => {
      const entry = `${name} ${call.id}`;
      this.log.push(entry);
      this.given.push(call);
      if (this.failing.has(entry)) throw new Error(`refused ${JSON.stringify(call.input)}`);
      if (this.hanging.has(entry)) return new Promise(() => signal.addEventListener("abort", () => this.aborted++));
      return act({ ...call, signal });
    };
  }
}

export async function callsSecret(world: { list: (type: any) => Promise<any[]> }): Promise<any> {
  const type = { apiVersion: "v1", kind: "Secret" };
  const found = (await world.list(type)).find(({ metadata }) => metadata.name.startsWith("kubeplan-"));
  return found && { ...type, ...found };
}
