// Makes the reads that a plan asked for, and adds their answers to what is known.
import { isLeft, isRight, map } from "fp-ts/lib/Either.js";
import type { Kind } from "../model/kinds/kind.js";
import type { ApiObject } from "../model/object.js";
import type { Read } from "../model/problem.js";
import { shortened } from "../model/redact.js";
import { groupOf, identityOf, identityOfRef, type Scope } from "../model/ref.js";
import type { Catalog } from "../snapshot/catalog.js";
import type { Discovered, FailedRead } from "../snapshot/coverage.js";
import { compareVersions, versionKey, type Knowledge } from "../snapshot/snapshot.js";
import type { Edit } from "../snapshot/store.js";
import { coalesce, isForNames, type Batch } from "./coalesce.js";
import { GroupDiscovery } from "./discover.js";
import { fetchPage, type Page } from "./fetch.js";
import type { Machine } from "./machine.js";

interface ReadResult {
  readonly knowledge: Knowledge;
  readonly edits: readonly Edit[];
  /** The longest pause that the server asked for. */
  readonly retryAfterMs: number;
}

export function* readAll(reads: readonly Read[], knowledge: Knowledge, catalog: Catalog): Machine<ReadResult> {
  const edits: Edit[] = [];
  const fromLists: Edit[] = [];
  const listed: Scope[] = [];
  const failed: FailedRead[] = [];
  const kinds: Kind[] = [];
  const discovered: Discovered[] = [];
  const otherVersions: [string, ApiObject][] = [];
  let retryAfterMs = 0;

  function* discoverGroup(questions: readonly Discovered[]): Machine<void> {
    const discovery = new GroupDiscovery();
    for (const question of questions) {
      const result = yield* discovery.discover(question);
      discovered.push(result.answer);
      kinds.push(...result.kinds);
    }
  }

  function readOneByOne(parts: readonly Scope[]): void {
    for (const part of parts) queue.push(() => readBatch({ scope: part, parts: [part] }));
  }

  function* readBatch(batch: Batch): Machine<void> {
    const { scope, parts } = batch;
    const groupKind = { group: groupOf(scope.apiVersion), kind: scope.kind };
    const kind = catalog.served(groupKind)[0] ?? catalog.versions(groupKind)[0];
    if (kind?.plural === undefined) {
      for (const each of parts)
        failed.push({ scope: each, forbidden: false, message: "discovery did not give its path" });
      return;
    }
    // A list that stands in for names may bring no more objects than there are names.
    const page = isForNames(batch) ? yield* fetchPage(scope, kind.plural, { limit: parts.length }) : undefined;
    if (
      page !== undefined &&
      (isLeft(page) ? page.left.status === 404 : page.right.next !== undefined || page.right.unreadable.length > 0)
    )
      return readOneByOne(parts);
    const { fetched: result, kinds: served } = page
      ? { fetched: map(({ objects }: Page) => objects)(page), kinds: [] }
      : yield* new GroupDiscovery().fetch(scope, kind.plural, kind.namespaced);
    kinds.push(...served);
    if (isRight(result)) {
      listed.push(scope);
      for (const object of result.right) {
        const held = knowledge.store.get(identityOf(object));
        // A plan may ask for one state of an object in two versions.
        const isSecondVersion =
          held !== undefined && held.apiVersion !== object.apiVersion && compareVersions(held, object) === 0;
        if (isSecondVersion && scope.name !== undefined)
          otherVersions.push([versionKey(identityOf(object), scope.apiVersion), object]);
        else (scope.name === undefined ? fromLists : edits).push([identityOf(object), object]);
      }
      const found = new Set(result.right.map(({ metadata }) => `${metadata.namespace ?? ""}/${metadata.name}`));
      for (const { name, ...each } of parts) {
        if (name !== undefined && !found.has(`${each.namespace ?? ""}/${name}`))
          edits.push([identityOfRef({ ...each, name }), undefined]);
      }
    } else if (parts.length > 1 && result.left.status === 403) {
      readOneByOne(parts);
    } else {
      const { status, message } = result.left;
      retryAfterMs = Math.max(retryAfterMs, result.left.retryAfterMs ?? 0);
      for (const each of parts) failed.push({ scope: each, forbidden: status === 403, message: shortened(message) });
    }
  }

  const questions = reads.flatMap(({ verb: _, ...read }) => ("group" in read ? [read] : []));
  const scopes = reads.flatMap(({ verb: _, ...read }) => ("group" in read ? [] : [read]));
  const queue: (() => Machine<void>)[] = [
    ...[...new Set(questions.map(({ group }) => group))].map(
      (group) => () => discoverGroup(questions.filter((each) => each.group === group)),
    ),
    ...coalesce(scopes).map((batch) => () => readBatch(batch)),
  ];
  let position = 0;
  yield { do: "all", next: () => (position < queue.length ? queue[position++]?.() : undefined) };

  // Members are listed in the version of their manifests, which is the one to keep.
  const all = [...edits, ...fromLists];
  return {
    edits: all,
    retryAfterMs,
    knowledge: {
      ...knowledge,
      store: knowledge.store.with(all),
      ...(otherVersions.length > 0 && {
        otherVersions: new Map([...(knowledge.otherVersions ?? []), ...otherVersions]),
      }),
      coverage: knowledge.coverage.with(listed, failed),
      kinds: [...knowledge.kinds, ...kinds],
      discovered: [...knowledge.discovered, ...discovered],
    },
  };
}
