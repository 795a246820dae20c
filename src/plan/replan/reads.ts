// Records what one call of a rule reads.
import { IdentityMap } from "../../model/identity-map.js";
import { words } from "../../model/json/json.js";
import type { GroupKind, Identity } from "../../model/ref.js";
import type { Probe, Recorder } from "../../snapshot/recorder.js";
import type { Owner } from "../input/owner.js";
import type { Facts } from "../rules/facts.js";

export interface Reads {
  readonly objects: Identity[];
  readonly probes: Probe[];
  /** The objects that it looked for a task of, and found none. */
  readonly withoutTask: Identity[];
  /** Names in `Facts`, such as `now` or `owner.records`. */
  readonly fields: string[];
  /** False if it saw a task, which belongs to one plan alone, or asked for something that the snapshot lacks. */
  isReusable: boolean;
}

export function noReads(): Reads {
  return { objects: [], probes: [], withoutTask: [], fields: [], isReusable: true };
}

/** Adds each read to those of the call that is running. */
export class ReadRecorder implements Recorder {
  #reads = noReads();
  /** The target of each task that the plan has so far. */
  readonly tasked: Identity[] = [];

  get reads(): Reads {
    return this.#reads;
  }

  /** Keeps the reads of `call` apart from those of its caller. */
  during<T>(call: () => T): readonly [T, Reads] {
    const outer = this.#reads;
    try {
      this.#reads = noReads();
      return [call(), this.#reads];
    } finally {
      this.#reads = outer;
    }
  }

  noteTask(target: Identity): void {
    this.tasked.push(target);
  }

  object(identity: Identity): void {
    this.#reads.objects.push(identity);
  }

  probe(probe: Probe): void {
    this.#reads.probes.push(probe);
  }

  unrepeatable(): void {
    this.#reads.isReusable = false;
  }

  field(name: string): void {
    if (!this.#reads.fields.includes(name)) this.#reads.fields.push(name);
  }

  /** `identity` is the object that had no task. Without it, the call has seen one, or has listed them. */
  task(identity?: Identity): void {
    if (identity === undefined) this.#reads.isReusable = false;
    else this.#reads.withoutTask.push(identity);
  }
}

export class RecordedTasks<T> extends IdentityMap<T> {
  readonly #recorder: ReadRecorder;

  constructor(recorder: ReadRecorder) {
    super();
    this.#recorder = recorder;
  }

  override get(identity: Identity): T | undefined {
    const task = super.get(identity);
    this.#recorder.task(task === undefined ? identity : undefined);
    return task;
  }

  override set(identity: Identity, task: T): T | undefined {
    this.#recorder.noteTask(identity);
    return super.set(identity, task);
  }

  override ofKind(groupKind: GroupKind, namespace?: string): T[] {
    this.#recorder.task();
    return super.ofKind(groupKind, namespace);
  }

  override values(): T[] {
    this.#recorder.task();
    return super.values();
  }
}

/** These record their own reads, or stay the same for as long as the members are cached. Any other field is recorded. */
const UNRECORDED =
  words(`desired manager policy options namespace view owner wanted referencesOf requiredBy stampsOf unwanted eachMember
  phase writes deletes`);
const UNRECORDED_OF_OWNER = words("key target kind identity setId uid exists");
const OF_OWNER = "owner.";

/** The same facts, which tell the recorder of each field that is read. */
export function recordingFields(facts: Facts, recorder: ReadRecorder): Facts {
  const recording = <T extends object>(fields: T, unrecorded: ReadonlySet<string>, prefix: string): T =>
    new Proxy(fields, {
      get: (_, key) => {
        if (typeof key === "string" && !unrecorded.has(key)) recorder.field(prefix + key);
        return fields[key as keyof T];
      },
    });
  return recording({ ...facts, owner: recording(facts.owner, UNRECORDED_OF_OWNER, OF_OWNER) }, UNRECORDED, "");
}

export function fieldOf(facts: Facts, name: string): unknown {
  return name.startsWith(OF_OWNER)
    ? facts.owner[name.slice(OF_OWNER.length) as keyof Owner]
    : facts[name as keyof Facts];
}
