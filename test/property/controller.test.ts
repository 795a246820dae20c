// The controller's state machine, played by hand, with events that are dropped, repeated and delayed.
import fc from "fast-check";
import { expect, test } from "vitest";
import { step } from "../../src/controller/machine.js";
import type { Command, Event, Timer } from "../../src/controller/protocol.js";
import { initialState, type State } from "../../src/controller/state.js";
import { builtinKind } from "../../src/model/kinds/builtin.js";
import { scan } from "../../src/model/sorted-map.js";

const kind = builtinKind("v1", "ConfigMap")!;
const WORKERS = 2;

/** A server of owners, and everything that is under way between it and the machine. */
class Stage {
  state: State = initialState({ kinds: [{ kind }], workers: WORKERS, events: false }, [kind], undefined);
  now = 0;
  readonly log: { type: string; object: any }[] = [];
  readonly stored = new Map<string, any>();
  readonly reconciled = new Map<string, string>();
  readonly timers = new Map<Timer, number>();
  readonly passes = new Map<string, any>();
  connection: Extract<Command, { do: "list" | "check" | "watch" }> | undefined;
  position = 0;
  /** Every event so far, any of which may come again. */
  readonly delivered: Event[] = [];

  send(event: Event): void {
    const [state, commands] = step(this.state, event, this.now);
    this.state = state;
    for (const command of commands) {
      if (command.do === "timer") this.timers.delete(command.name);
      if (command.do === "timer" && command.at !== undefined) this.timers.set(command.name, command.at);
      if (command.do === "close") this.connection = undefined;
      if (command.do === "list" || command.do === "check" || command.do === "watch") this.connection = command;
      if (command.do === "watch") this.position = Number(command.resourceVersion);
      if (command.do !== "pass") continue;
      expect(this.passes.has(command.key), "one pass for an owner at a time").toBe(false);
      expect(this.passes.set(command.key, command.owner).size).toBeLessThanOrEqual(WORKERS);
    }
  }

  write(name: string, deletes: boolean): void {
    const object = {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name, namespace: "a", uid: name, resourceVersion: String(this.log.length + 1) },
    };
    if (deletes && !this.stored.delete(name)) return;
    if (!deletes) this.stored.set(name, object);
    this.log.push({ type: deletes ? "DELETED" : "MODIFIED", object });
  }

  /** Says whether there was anything to deliver. */
  deliver(): boolean {
    const { connection } = this;
    const event = this.log[this.position];
    if (connection === undefined || (connection.do === "watch" && event === undefined)) return false;
    const { key, serial } = connection;
    if (connection.do === "watch") this.position++;
    const next: Event =
      connection.do === "watch"
        ? { type: "changed", key, serial, event: event! }
        : {
            type: connection.do === "list" ? "listed" : "checked",
            key,
            serial,
            objects: [...this.stored.values()],
            unreadable: [],
            resourceVersion: String(this.log.length),
          };
    this.delivered.push(next);
    this.send(next);
    return true;
  }

  endPass(index: number, fails: boolean): boolean {
    const [key, owner] = [...this.passes][index % this.passes.size] ?? [];
    if (key === undefined) return false;
    this.passes.delete(key);
    if (!fails) this.reconciled.set(owner.metadata.name, owner.metadata.resourceVersion);
    const base = { writes: [], problems: [], notes: [] };
    this.send({
      type: "passed",
      key,
      report: {
        owner,
        outcome: fails ? { ...base, state: "retry", cause: "", requeueAfterMs: 1000 } : { ...base, state: "converged" },
      },
    });
    return true;
  }

  wait(ms: number): void {
    this.now += ms;
    for (const [name, at] of this.timers)
      if (at <= this.now && this.timers.delete(name)) this.send({ type: "timer", name });
  }
}

const name = fc.constantFrom("a", "b", "c", "d");
const act = <T>(label: string, values: fc.Arbitrary<T>, run: (stage: Stage, value: T) => unknown) =>
  values.map((value) => ({
    run: (stage: Stage) => run(stage, value),
    toString: () => `${label} ${JSON.stringify(value)}`,
  }));

const actions = fc.oneof(
  { weight: 3, arbitrary: act("write", name, (stage, each) => stage.write(each, false)) },
  { weight: 4, arbitrary: act("deliver", fc.constant(0), (stage) => stage.deliver()) },
  {
    weight: 2,
    arbitrary: act("end a pass", fc.tuple(fc.nat(), fc.boolean()), (stage, [index, fails]) =>
      stage.endPass(index, fails),
    ),
  },
  act("delete", name, (stage, each) => stage.write(each, true)),
  act("wait", fc.constantFrom(1, 2000, 90_000), (stage, ms) => stage.wait(ms)),
  act(
    "repeat, however late",
    fc.nat(),
    (stage, index) => stage.delivered.length > 0 && stage.send(stage.delivered[index % stage.delivered.length]!),
  ),
  act(
    "drop all further events of this connection",
    fc.constant(0),
    (stage) => stage.connection?.do === "watch" && (stage.connection = undefined),
  ),
  act(
    "close",
    fc.constantFrom(200, 0, 410, 403, 500),
    (stage, status) => stage.connection && stage.send({ ...stage.connection, type: "closed", status, message: "" }),
  ),
);

test("every owner is last reconciled as it is stored, and none that is gone is remembered", () => {
  fc.assert(
    fc.property(fc.array(actions, { maxLength: 80, size: "max" }), (all) => {
      const stage = new Stage();
      stage.send({ type: "start" });
      for (const { run } of all) run(stage);
      for (let minute = 0; minute < 8; minute++) {
        while (stage.deliver() || stage.endPass(0, false));
        stage.wait(60_000);
      }
      for (const [each, { metadata }] of stage.stored)
        expect(stage.reconciled.get(each)).toBe(metadata.resourceVersion);
      expect(Array.from(scan(stage.state.queue.entries), ({ value }) => value.identity.name)).toEqual(
        [...stage.stored.keys()].toSorted(),
      );
    }),
    { seed: 1, numRuns: 1000 },
  );
});
