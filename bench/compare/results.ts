// What one build makes of one case, as plain data.
import type { ApiObject, Send } from "kubeplan";
import type { Cluster } from "kubeplan/testing";
import { snapshotAfter } from "../../test/property/histories.js";
import { right } from "../../test/property/subject.js";
import type { Library } from "../harness/builds.js";
import type { Case } from "./cases.js";

export type Results = Record<string, unknown>;

/** An exception is a result too. */
async function attempt(call: () => unknown): Promise<unknown> {
  try {
    return await call();
  } catch (error) {
    return { threw: String(error) };
  }
}

function unwrapped(either: { _tag: "Left"; left: unknown } | { _tag: "Right"; right: unknown }): unknown {
  return either._tag === "Left" ? { errors: either.left } : either.right;
}

/** Refuses whatever the snapshot says is forbidden, and every write to the case's last object now and then. */
function guarded(cluster: Cluster, { coverage, desired, history }: Case, requests: unknown[]): Send {
  const plurals = (coverage.forbidden ?? []).map(({ kind }) => `/${kind.toLowerCase()}s`);
  const refusedName =
    history !== undefined && history.dice % 3 === 0 && (desired.objects.at(-1) as ApiObject | undefined)?.metadata.name;
  return async (request) => {
    const { method, path, headers, body } = request;
    const [address = ""] = path.split("?");
    const isRefused =
      method === "GET" ? plurals.some((each) => address.includes(each)) : address.endsWith(`/${refusedName}`);
    const refusal = { kind: "Status", apiVersion: "v1", status: "Failure", reason: "Forbidden", code: 403 };
    const reply = isRefused
      ? { status: 403, headers: {}, body: JSON.stringify({ ...refusal, message: "forbidden" }) }
      : await cluster.send(request);
    requests.push({ method, path, headers, body: body && JSON.parse(body), status: reply.status });
    return reply;
  };
}

export async function resultsOf(library: Library, subject: Case): Promise<Results> {
  const { desired, objects, coverage, history, options, thorough, cluster } = subject;
  const seen = () =>
    history === undefined
      ? right(library.snapshot(objects, coverage))
      : snapshotAfter(history, objects, coverage, library);
  const plan = await attempt(() => unwrapped(library.plan(seen(), desired, options)));
  if (!thorough) return { plan };

  const reconciled = async (fork: Cluster): Promise<unknown> => {
    const requests: unknown[] = [];
    // Without a snapshot, `reconcile` reads all that it needs.
    const snapshot = history?.arrival === "lists" ? seen() : undefined;
    const timing = { now: fork.now, sleep: fork.advance };
    const outcome = await library.reconcile(desired, guarded(fork, subject, requests), {
      ...options,
      ...timing,
      snapshot,
    });
    return { requests, outcome };
  };
  const applied = (): unknown => {
    const state = seen();
    const made = library.plan(state, desired, options);
    return made._tag === "Right" && library.objectsOf(library.applyPlan(state, made.right, options));
  };
  return {
    plan,
    applyPlan: await attempt(applied),
    permissions: await attempt(() => unwrapped(library.permissions(desired, { ...options, snapshot: seen() }))),
    watchesFor: await attempt(() => unwrapped(library.watchesFor(desired, { ...options, snapshot: seen() }))),
    ...(cluster && { reconcile: await attempt(() => reconciled(cluster.fork())) }),
  };
}
