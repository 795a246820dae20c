// A CronJob's schedule, read in UTC.
import { own } from "../../../model/json/json.js";

/** The first time after the given one at which the schedule fires. Infinity if it never does. */
export type Schedule = (afterMs: number) => number;

const [MINUTE_MS, HOUR_MS, DAY_MS] = [60_000, 3_600_000, 86_400_000];
/** Like the real parser, the search gives up after five years, which is what ends it for 30 February. */
const HORIZON_MS = 5 * 366 * DAY_MS;

const SHORTHANDS: Readonly<Record<string, string>> = {
  "@yearly": "0 0 1 1 *",
  "@annually": "0 0 1 1 *",
  "@monthly": "0 0 1 * *",
  "@weekly": "0 0 * * 0",
  "@daily": "0 0 * * *",
  "@midnight": "0 0 * * *",
  "@hourly": "0 * * * *",
};
const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const WEEKDAYS = "sun mon tue wed thu fri sat".split(" ");

/** The values that one field allows. A field that cannot be read allows none. */
function valuesOf(field: string, least: number, most: number, names: readonly string[] = []): ReadonlySet<number> {
  const valueOf = (word: string): number => (names.includes(word) ? least + names.indexOf(word) : Number(word));
  const values = new Set<number>();
  for (const term of field.split(",")) {
    const [, all, from = "", to, step] = /^(?:([*?])|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/.exec(term) ?? [];
    const first = all ? least : from === "" ? Number.NaN : valueOf(from);
    const last = to !== undefined ? valueOf(to) : all || step ? most : first;
    if (!(least <= first && first <= last && last <= most) || Number(step) === 0) return new Set();
    for (let value = first; value <= last; value += Number(step ?? 1)) values.add(value);
  }
  return values;
}

function intervalMs(duration: string): number {
  const [, hours = 0, minutes = 0, seconds = 0] = /^(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?$/.exec(duration) ?? [];
  return Number(hours) * HOUR_MS + Number(minutes) * MINUTE_MS + Number(seconds) * 1000 || Infinity;
}

export function parseSchedule(text: string): Schedule {
  const fields = (own(SHORTHANDS, text.trim()) ?? text).trim().toLowerCase().split(/\s+/);
  const [minute = "", hour = "", day = "", month = "", weekday = ""] = fields;
  if (minute === "@every") return (afterMs) => afterMs + intervalMs(hour);
  const [minutes, hours, days] = [valuesOf(minute, 0, 59), valuesOf(hour, 0, 23), valuesOf(day, 1, 31)];
  const [months, weekdays] = [valuesOf(month, 1, 12, MONTHS), valuesOf(weekday, 0, 6, WEEKDAYS)];
  if (fields.length !== 5 || [minutes, hours, days, months, weekdays].some(({ size }) => size === 0))
    return () => Infinity;
  // If both the day of the month and the day of the week are restricted, either one is enough.
  const needsBoth = [day, weekday].some((field) => /^[*?](?:\/1)?$/.test(field));
  const firesOn = (date: Date): boolean => {
    const [byDay, byWeekday] = [days.has(date.getUTCDate()), weekdays.has(date.getUTCDay())];
    return months.has(date.getUTCMonth() + 1) && (needsBoth ? byDay && byWeekday : byDay || byWeekday);
  };
  return (afterMs) => {
    const startOfNext = (atMs: number, unitMs: number): number => atMs - (atMs % unitMs) + unitMs;
    for (let atMs = startOfNext(afterMs, MINUTE_MS); atMs < afterMs + HORIZON_MS;) {
      const date = new Date(atMs);
      if (!firesOn(date)) atMs = startOfNext(atMs, DAY_MS);
      else if (!hours.has(date.getUTCHours())) atMs = startOfNext(atMs, HOUR_MS);
      else {
        const past = date.getUTCMinutes();
        const next = Math.min(...[...minutes].filter((each) => each >= past));
        if (next < Infinity) return atMs + (next - past) * MINUTE_MS;
        atMs = startOfNext(atMs, HOUR_MS);
      }
    }
    return Infinity;
  };
}
