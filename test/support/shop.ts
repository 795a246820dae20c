// One spec for the tests of upgrades. A stored fixture was made from it, so its manifests never change.
import type { Live } from "kubeplan";
import { annotated, claim, deployment, job, ref, secret, statefulSet } from "./manifests.js";

function inheriting(labels: object, workload: any): any {
  const { metadata } = workload.spec.template;
  metadata.labels = { ...labels, ...metadata.labels };
  return workload;
}

/** The features of the first release: stamps of a Secret, on workloads whose pods inherit the owner's labels. */
export function stamped(labels: object, pin = "1234") {
  const login = secret("login", { pin });
  const workloads = [deployment("web"), statefulSet("db")].map((each) => inheriting(labels, each));
  const stamps = workloads.map((each) => ({ from: [ref(login)], to: ref(each), key: "example.com/login" }));
  return { objects: [login, claim("uploads"), ...workloads], stamps };
}

/** With a generated value, `finalize`, and three stamped run-once Jobs, of which only `migrate` does not expire. */
export function shop(labels: object, pin?: string) {
  const { objects, stamps } = stamped(labels, pin);
  const expiring = { spec: { ttlSecondsAfterFinished: 0 } };
  const jobs = [job("migrate"), job("seed", expiring), inheriting(labels, job("index", expiring))];
  const from = [ref(secret("login")), ref(secret("root"))];
  return {
    objects: [...objects, ...jobs.map((each) => annotated(each, { "kubeplan/run-once": "true" }))],
    derive: (live: Live) => [
      secret("url", { url: `db://root:${live.generated({ secret: "root", key: "password" })}@db` }),
    ],
    stamps: [...stamps, ...jobs.map((each) => ({ from, to: ref(each), key: "example.com/login" }))],
    finalize: { objects: [job("backup")] },
  };
}
