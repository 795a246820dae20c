import { isLeft } from "fp-ts/lib/Either.js";
import { explainWarning } from "../explain/errors.js";
import { printableLines } from "../explain/printable.js";
import { applyPlan, explain, explainErrors, maskPlan, objectsOf, plan, snapshot, toMermaid } from "../index.js";
import type { InputError, InputErrors } from "../model/decode/input-error.js";
import type { Desired } from "../model/desired.js";
import type { ApiObject } from "../model/object.js";
import { readRecords } from "../model/records.js";
import { describe, formatGroupKind, identityOf, identityOfRef, sameIdentity, type Ref } from "../model/ref.js";
import type { Send } from "../model/send.js";
import type { Plan } from "../model/step.js";
import { isForOwner } from "../plan/progress.js";
import { preview } from "../run/driver.js";
import { connect, type Connection } from "./connect.js";
import { inputError, ThrownInputError, type Warn } from "./errors.js";
import type { PlanFlags } from "./flags.js";
import { desiredFrom, objectsFrom, type Located } from "./input.js";
import { locate, locateProblems, withFlags } from "./locate.js";
import { refuseOverwrite } from "./overwrite.js";
import { filesOf, readDocuments } from "./read/files.js";
import { saveSnapshot } from "./save-snapshot.js";
import { EXIT, type ExitCode, type Terminal } from "./terminal.js";

/** `kubeplan plan`: files in, plan out. */
export async function planCommand(files: readonly string[], flags: PlanFlags, terminal: Terminal): Promise<ExitCode> {
  const { stdin } = terminal;
  const { snapshot: snapshots = [], recursive = false, now = new Date() } = flags;
  checkStreams([...files, ...snapshots], flags.saveSnapshot);

  if (flags.context !== undefined && flags.kubeconfig === undefined)
    throw new ThrownInputError("--context needs --kubeconfig", "Name the file. No default one is read.");

  const warn = warnOn(terminal);
  const connection = flags.kubeconfig === undefined ? undefined : await connect(flags.kubeconfig, flags.context);
  const desired = await readDesired(files, flags, connection, terminal, warn);
  const live = objectsFrom(await readDocuments(snapshots, { recursive, stdin, warn }));
  if (connection !== undefined) {
    const previewed = await previewOn(connection, desired, terminal, now);
    return previewed === undefined ? EXIT.error : show(previewed, desired, flags, terminal);
  }

  const state = snapshot(live.value);
  if (isLeft(state)) return refuse(state.left, desired, live, terminal);
  // `plan` checks its input at run time.
  const result = plan(state.right, desired.value as Desired, { now });
  if (isLeft(result)) return refuse(result.left, desired, live, terminal);
  for (const warning of unseenKinds(objectsOf(state.right), result.right.owner)) warn(warning);
  if (flags.saveSnapshot !== undefined) {
    await refuseOverwrite("--save-snapshot", flags.saveSnapshot, await filesOf(files, recursive));
    await saveSnapshot(flags.saveSnapshot, objectsOf(applyPlan(state.right, result.right, { now })));
  }
  return show(result.right, desired, flags, terminal);
}

export function warnOn({ stderr }: Terminal): Warn {
  return (warning) => stderr.write(`${explainWarning(warning, stderr)}\n\n`);
}

export async function readDesired(
  files: readonly string[],
  flags: PlanFlags,
  connection: Connection | undefined,
  { stdin }: Terminal,
  warn: Warn,
): Promise<Located<object>> {
  const documents = await readDocuments(files, { recursive: flags.recursive ?? false, stdin, warn });
  // A Desired document says itself where its objects go.
  const namespace = flags.namespace ?? (flags.owner === undefined ? undefined : connection?.namespace);
  return desiredFrom(documents, { ...flags, namespace }, warn);
}

export function refuse(
  errors: InputErrors,
  desired: Located<unknown>,
  live: Located<unknown>,
  { stderr }: Terminal,
): ExitCode {
  stderr.write(
    `${explainErrors(
      errors.map((error) => locate(error, desired, live)),
      stderr,
    )}\n`,
  );
  return EXIT.error;
}

/** Nothing, once the error is printed. A plan made without all of its reads would look smaller than it is. */
export async function previewOn(
  { send, server }: Connection,
  desired: Located<object>,
  terminal: Terminal,
  now?: Date,
): Promise<Plan | undefined> {
  const refused: string[] = [];
  const noting: Send = async (request) => {
    const reply = await send(request);
    if (reply.status === 403) refused.push(request.path);
    return reply;
  };
  const outcome = await preview(desired.value as Desired, noting, { now });
  if (outcome.state === "invalid") return void refuse(outcome.errors, desired, desired, terminal);
  const { plan: previewed } = outcome;
  const unread = previewed?.blocked.find(
    (problem) => ["forbidden", "unknown"].includes(problem.code) && isForOwner(problem, previewed),
  );
  // The engine tries to create what it may not read, and here that would pass for a first install.
  const [first] = previewed?.steps ?? [];
  const isGuess =
    first?.action === "create" &&
    refused.some((path) => path.endsWith(`/${first.resource}/${encodeURIComponent(first.target.name)}`));
  const cause =
    outcome.state === "retry" ? outcome.cause : isGuess ? `${describe(first.target)} is forbidden` : unread?.cause;
  if (cause === undefined) return previewed;
  throw new ThrownInputError(
    `${server} could not be read: ${cause}`,
    "Check the kubeconfig and its rights, and that the cluster is up.",
  );
}

export function show(result: Plan, desired: Located<unknown>, flags: PlanFlags, { stdout }: Terminal): ExitCode {
  const blocked = result.blocked.map(withFlags);
  const shown = { ...result, blocked: flags.output === "text" ? locateProblems(blocked, desired) : blocked };
  stdout.write(`${format(shown, flags, stdout.color)}\n`);
  return result.steps.length + blocked.length === 0 ? EXIT.same : EXIT.different;
}

/** A kind that was left out of the snapshot makes an update or a replacement look like a harmless create. */
function unseenKinds(objects: readonly ApiObject[], owner: Ref): InputError[] {
  const live = objects.find((object) => sameIdentity(identityOf(object), identityOfRef(owner)));
  const records = live && readRecords(live);
  const seen = new Set(
    objects.filter((object) => object !== live).map((object) => formatGroupKind(identityOf(object))),
  );
  const unseen = records === undefined || isLeft(records) ? [] : records.right.kinds.filter((kind) => !seen.has(kind));
  if (unseen.length === 0) return [];
  const cause = `the owner's inventory names ${unseen.join(", ")}, and the snapshot has no such object`;
  return [inputError(cause, "Add those kinds to the snapshot, or use --kubeconfig in its place.")];
}

function checkStreams(inputs: readonly string[], saved: string | undefined): void {
  if (inputs.filter((path) => path === "-").length > 1) {
    throw new ThrownInputError("standard input can be read only once", 'Give "-" for one file only.');
  }
  if (saved === "-") throw new ThrownInputError("standard output is for the plan", "Give --save-snapshot a file.");
}

function format(result: Plan, { output, showBodies, showSecrets }: PlanFlags, color: boolean): string {
  switch (output) {
    case "text":
      return explain(result, { color, showBodies, showSecrets });
    case "json":
      return printableLines(JSON.stringify(showSecrets ? result : maskPlan(result), undefined, 2));
    case "mermaid":
      return toMermaid(result);
  }
}
