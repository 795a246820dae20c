import type { Controller } from "kubeplan/testing";

const jobCleaner: Controller = {
  name: "job-cleaner",
  delayMs: 60_000,
  watches: ({ before, after }) => before === undefined && after?.kind === "Job",
  react: ({ object }, client) => client.delete(object),
};
