import { expect, test } from "vitest";
import { mergePatch } from "../../../src/apiserver/index.js";
import type { Records } from "../../../src/model/record-table.js";
import { NO_RECORDS, readRecords, recordsPatch } from "../../../src/model/records.js";
import { OWNER } from "../../support/planning.js";

const target = { apiVersion: "v1", kind: "Secret", namespace: "a", name: "s" };

const SAMPLES: Partial<Records> = {
  kinds: ["ConfigMap", "Deployment.apps"],
  namespaces: ["a"],
  byProducts: [{ maker: target, target, proof: { labels: { a: "b" } }, doomed: false }],
  targets: [target],
  pending: [{ target, resourceVersion: "", until: "2025-01-01T00:00:00Z" }],
  stillUsed: [["Deployment.apps/a/web", "Secret/a/s"]],
  completed: [["Job.batch/a/migrate", "0123"]],
  finalized: ["wanted"],
};

const holding = (owner: any, records: Records): any =>
  mergePatch(owner, recordsPatch(owner, records, false, "id", "m")!);

test.for(Object.entries(SAMPLES))(
  "the record %s is stored even when it is the only one, and leaves nothing behind",
  ([name, items]) => {
    const owner = holding(OWNER, { ...NO_RECORDS, [name]: items });
    expect(readRecords(owner)).toMatchObject({ right: { ...NO_RECORDS, [name]: items } });
    const { labels, annotations } = holding(owner, NO_RECORDS).metadata;
    expect({ ...labels, ...annotations }).toEqual({});
  },
);
