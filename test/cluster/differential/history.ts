import { text } from "node:stream/consumers";
import {
  canonical,
  compareText,
  formatPath,
  isList,
  isObject,
  listAt,
  parseJson,
  stringAt,
} from "../../../src/model/json/json.js";
import type { Json, JsonObject, Path } from "../../../src/model/json/json.js";
import type { ApiObject } from "../../../src/model/object.js";
import type { Reply, Send, Request } from "../../../src/model/send.js";
import type { Cluster } from "../../../src/testing/index.js";
import { Dice } from "./dice.js";
import { SUBJECTS, type Subject } from "./subjects.js";
import { collectionOf, MERGE, randomWrite, request } from "./writes.js";

export const WRITES_PER_HISTORY = 12;

/** Values that each server picks for itself. That they are present still counts. */
const CHOSEN = new Set([
  "resourceVersion",
  "creationTimestamp",
  "deletionTimestamp",
  "nodePort",
  "healthCheckNodePort",
]);
const UID_OR_ADDRESS = /(?!9{8})[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?<=")(?:127\.77|10\.96)\.\d+\.\d+(?=")/g;

/** The order of `managedFields` follows their times, which follow the real clock. */
export function comparable(text: string): Json | undefined {
  return JSON.parse(text.replace(UID_OR_ADDRESS, "chosen"), (key, value: Json) => {
    if (CHOSEN.has(key) && value !== null) return "chosen";
    if (key !== "managedFields" || !isList(value)) return value;
    const entries = value.filter(isObject).map((entry): JsonObject => ({ ...entry, time: undefined }));
    const writer = (entry: JsonObject): string => canonical({ ...entry, fieldsV1: undefined });
    return entries.toSorted((left, right) => compareText(writer(left), writer(right)));
  }) as Json;
}

export function differences(real: Json | undefined, model: Json | undefined, path: Path = []): string[] {
  if (isObject(real) && isObject(model)) {
    return Object.keys({ ...real, ...model }).flatMap((key) => differences(real[key], model[key], [...path, key]));
  }
  if (isList(real) && isList(model) && real.length === model.length) {
    return real.flatMap((item, index) => differences(item, model[index], [...path, index]));
  }
  const [left, right] = [real, model].map((value) => JSON.stringify(value));
  return left === right ? [] : [`${formatPath(path)}: real ${left}, model ${right}`];
}

/** What must agree in a reply: an object whole, and of a failure the code, the reason and any conflicts. */
function essence({ status, body }: Reply): Json {
  const content = comparable(body);
  if (status < 300) return { status, content };
  const conflicts = listAt(content, "details", "causes").filter(
    (cause) => stringAt(cause, "reason") === "FieldManagerConflict",
  );
  return { status, reason: stringAt(content, "reason"), conflicts: conflicts.map(canonical).toSorted() };
}

/** One cluster's view of the history. */
class Side {
  live: ApiObject | undefined;
  readonly #send: Send;
  readonly #subject: Subject;
  readonly #name: string;

  constructor(send: Send, subject: Subject, name: string) {
    this.#send = send;
    this.#subject = subject;
    this.#name = name;
  }

  async write(seed: number): Promise<{ sent: string; reply: Reply; seen: Json }> {
    const sent = randomWrite(new Dice(seed), this.#subject, this.#name, this.live);
    const reply = await this.#send(sent).catch((cause: unknown) => {
      throw new Error(`No reply to ${JSON.stringify(sent)} on ${JSON.stringify(this.live)}`, { cause });
    });
    const read = await this.#send(request("GET", `${collectionOf(this.#subject)}/${this.#name}`));
    this.live = read.status === 200 ? (parseJson(read.body) as ApiObject) : undefined;
    const stored = this.live && comparable(read.body);
    return {
      sent: `${sent.method} ${sent.path} ${sent.headers["content-type"]} ${sent.body}`,
      reply,
      seen: { reply: essence(reply), stored },
    };
  }
}

export interface Report {
  readonly statuses: readonly number[];
  /** The transcript up to the first disagreement, if there is one. */
  readonly disagreement?: string;
  /** The same for the events that a watch would have got. A real watch takes a second to end. */
  readonly watched?: Promise<{ readonly events: number; readonly disagreement?: string }>;
}

/** Sends one seeded history of writes to both clusters. The seed also picks the kind. */
export async function runHistory(seed: number, realSend: Send, twin: Cluster): Promise<Report> {
  const subject = SUBJECTS[seed % SUBJECTS.length] as Subject;
  const [real, model] = [new Side(realSend, subject, `h${seed}`), new Side(twin.send, subject, `h${seed}`)];
  const [dice, statuses, transcript] = [new Dice(seed), [] as number[], [] as string[]];
  const watch = `${collectionOf(subject)}?fieldSelector=metadata.name%3Dh${seed}${seed % 2 ? "&labelSelector=a" : ""}`;
  const [realWatch, modelWatch] = await Promise.all([watchFromNow(realSend, watch), watchFromNow(twin.send, watch)]);
  for (let count = 0; count < WRITES_PER_HISTORY; count++) {
    const [writeSeed, before] = [dice.below(2 ** 31), real.live];
    const [expected, actual] = [await real.write(writeSeed), await model.write(writeSeed)];
    statuses.push(expected.reply.status);
    transcript.push(`${expected.reply.status} ${expected.sent}`);
    const found = differences(expected.seen, actual.seen);
    // A Service created through `/status` has no address, and the real server drops the connection on some writes to it.
    if (found.length === 0 && expected.reply.status === 201 && expected.sent.includes("/status?")) break;
    if (found.length === 0) continue;
    const messages = [expected, actual].flatMap(({ reply }) => stringAt(parseJson(reply.body), "message") ?? []);
    const lines = [
      `seed ${seed} (${subject.kind})`,
      ...found.map((line) => `! ${line}`),
      ...messages.map((line) => `> ${line}`),
    ];
    return {
      statuses,
      disagreement: [...lines, ...transcript, `before the last write: ${JSON.stringify(before)}`].join("\n"),
    };
  }
  const last = real.live?.metadata.resourceVersion;
  const watched = Promise.all([realSend(realWatch).then(({ body }) => body), drain(twin, modelWatch)]).then((texts) => {
    const [expected, actual] = texts.map(eventsIn) as [Json[], Json[]];
    // What follows the last write is the Service's clean-up below.
    const found = differences(subject.kind === "Service" && last ? expected.slice(0, actual.length) : expected, actual);
    return {
      events: actual.length,
      ...(found.length > 0 && {
        disagreement: [
          `seed ${seed} (${subject.kind}), watched`,
          ...found.map((line) => line.slice(0, 3000)),
          ...transcript,
        ].join("\n"),
      }),
    };
  });
  // Node ports are few, so a Service must give its own back.
  if (subject.kind === "Service") {
    const path = `${collectionOf(subject)}/h${seed}`;
    await realSend(request("PATCH", path, { metadata: { finalizers: null } }, MERGE));
    await realSend(request("DELETE", path));
  }
  return { statuses, watched };
}

async function watchFromNow(send: Send, path: string): Promise<Request> {
  const version = stringAt(parseJson((await send(request("GET", path))).body), "metadata", "resourceVersion");
  return request("GET", `${path}&watch=true&timeoutSeconds=1&resourceVersion=${version}`);
}

async function drain(twin: Cluster, watch: Request): Promise<string> {
  const { body } = await twin.send.stream!(watch);
  setImmediate(() => twin.advance(1000));
  return text(body);
}

/** A real server also tells of some writes that change nothing but the stored bytes. */
function eventsIn(lines: string): Json[] {
  const events = lines.split("\n").flatMap((line) => (line ? [comparable(line) as JsonObject] : []));
  return events.filter(
    ({ type, object }, index) => type !== "MODIFIED" || differences(object, events[index - 1]?.object).length > 0,
  );
}
