export interface Difference {
  readonly path: readonly (string | number)[];
  readonly before: unknown;
  readonly after: unknown;
}

const isContainer = (value: unknown): value is Record<string | number, unknown> =>
  typeof value === "object" && value !== null;

/** The first place where two JSON values differ. As in JSON, the order of keys and undefined fields do not count. */
export function firstDifference(before: unknown, after: unknown): Difference | undefined {
  if (Object.is(before, after)) return undefined;
  if (!isContainer(before) || !isContainer(after) || Array.isArray(before) !== Array.isArray(after))
    return { path: [], before, after };
  for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
    const inner = firstDifference(before[key], after[key]);
    if (inner) return { ...inner, path: [Array.isArray(before) ? Number(key) : key, ...inner.path] };
  }
  return undefined;
}

export function formatPath(path: Difference["path"]): string {
  return path
    .map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`))
    .join("")
    .slice(1);
}

/** The path without its indices, which differences of one cause tend to share. */
export function kindOf({ path }: Difference): string {
  return formatPath(path).replaceAll(/\[\d+\]/g, "[]");
}
