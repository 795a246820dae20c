// Jobs and CronJobs, with Pods that succeed, fail and take time to stop.
import {
  conditionsOf,
  countsOf,
  deleteSomehow,
  harmPod,
  imageOf,
  lifeOf,
  playKubelet,
  showPods,
  template,
  type Stage,
  type Story,
} from "./stage.js";

const runsOnce = (image: string): unknown => template(image, { restartPolicy: "Never" });

async function showJobs(stage: Stage): Promise<object> {
  const jobs = (await stage.list("jobs")).map((job) => [
    job.metadata.name,
    imageOf(job.spec.template),
    lifeOf(job),
    countsOf(job, "active ready terminating"),
    // Whether a Job that is being deleted counts its Pods as failed is a race with the garbage collector.
    job.metadata.deletionTimestamp ? [] : [countsOf(job, "succeeded failed completedIndexes"), conditionsOf(job)],
  ]);
  return { jobs, pods: await showPods(stage) };
}

export const jobs: Story = {
  name: "Job",
  steps: 14,
  stepMs: 60_000,
  step: async (stage, dice, index, setting) => {
    const moved = dice.chance(0.7) ? await playKubelet(stage, dice) : undefined;
    if (moved !== undefined) return moved;
    if (index > 0 && dice.chance(0.3)) return deleteSomehow(stage, dice, "jobs");
    if (index > 0 && dice.chance(0.2)) return harmPod(stage, dice);
    const spec = {
      ...setting.pick(
        {},
        {},
        { parallelism: 2 },
        { parallelism: 2, completions: 3 },
        { completions: 3, completionMode: "Indexed" },
      ),
      backoffLimit: setting.pick(0, 1),
      podReplacementPolicy: setting.maybe("Failed"),
      ttlSecondsAfterFinished: setting.pick(undefined, undefined, 0),
      suspend: dice.chance(0.3),
      template: runsOnce(setting.pick("works", "works", "bad")),
    };
    const code = await stage.apply("jobs", { apiVersion: "batch/v1", kind: "Job", metadata: { name: "app" }, spec });
    return `apply ${JSON.stringify(spec)}: ${code}`;
  },
  show: showJobs,
};

const DAY_SECONDS = 86_400;
/** The day is fixed when the module loads, so that midnight cannot come between the two clusters. */
const YESTERDAY = new Date(Date.now() - DAY_SECONDS * 1000);

/** Nobody waits for the clock: each new schedule names a later minute of yesterday, which the CronJob has missed. */
export const cronJobs: Story = {
  name: "CronJob",
  steps: 18,
  step: async (stage, dice, index, setting) => {
    if (index === 1)
      return `${await stage.patch("cronjobs", "app/status", { status: { lastScheduleTime: stage.ago(3 * DAY_SECONDS) } })}`;
    const moved = dice.chance(0.6) ? await playKubelet(stage, dice) : undefined;
    if (moved !== undefined) return moved;
    if (index > 12 && dice.chance(0.3)) return deleteSomehow(stage, dice, "cronjobs");
    const spec = {
      schedule: `${index} 0 ${YESTERDAY.getUTCDate()} ${YESTERDAY.getUTCMonth() + 1} *`,
      timeZone: "Etc/UTC",
      concurrencyPolicy: setting.pick("Allow", "Forbid", "Replace"),
      successfulJobsHistoryLimit: setting.pick(0, 3),
      suspend: dice.chance(0.15),
      startingDeadlineSeconds: dice.rarely(60),
      jobTemplate: { spec: { backoffLimit: 0, template: runsOnce(dice.pick("app:1", "app:2", "bad")) } },
    };
    const cronJob = { apiVersion: "batch/v1", kind: "CronJob", metadata: { name: "app" }, spec };
    const code = await stage.apply("cronjobs", cronJob);
    // After a change of the schedule alone, the real controller would sleep until the next scheduled time.
    await stage.patch("cronjobs", "app", { metadata: { labels: { step: `${index}` } } });
    return `apply ${JSON.stringify(spec)}: ${code}`;
  },
  show: async (stage) => ({
    cronJobs: (await stage.list("cronjobs")).map((each) => [
      lifeOf(each),
      each.status?.active?.map(({ name }: any) => name).toSorted(),
      Boolean(each.status?.lastSuccessfulTime),
    ]),
    ...(await showJobs(stage)),
  }),
};
