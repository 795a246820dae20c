// CPU time per object against the number of objects, as SVG.
import { count, rounded, type Point } from "../harness/measure.js";

const [WIDTH, HEIGHT] = [720, 380];
const [LEFT, RIGHT, TOP, BOTTOM] = [60, 570, 50, 320];
const INSET = 30;
const GRID_LINES = 5;
const SERIES = [
  { key: "parse", label: "JSON.parse", colour: "#6e7781" },
  { key: "plan", label: "snapshot and plan", colour: "#0969da" },
] as const;

function text(x: number, y: number, content: string, anchor = "middle", colour = "#24292f"): string {
  return `<text x="${x.toFixed(1)}" y="${y.toFixed(1)}" text-anchor="${anchor}" fill="${colour}">${content}</text>`;
}

/** The least of 1, 2 or 5 times a power of ten that is at least `least`. */
function roundStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

export function plot(curve: readonly Point[]): string {
  const decades = curve.map(({ size }) => Math.log10(size));
  const [first, last] = [Math.min(...decades), Math.max(...decades)];
  const highest = Math.max(...curve.flatMap(({ parse, plan }) => [parse, plan])) * 1.1;
  const step = roundStep(highest / GRID_LINES);
  const steps = Math.ceil(highest / step);
  const x = (size: number): number =>
    LEFT + INSET + ((Math.log10(size) - first) / (last - first)) * (RIGHT - LEFT - 2 * INSET);
  const y = (cost: number): number => BOTTOM - (cost / (step * steps)) * (BOTTOM - TOP);

  const grid = Array.from({ length: steps + 1 }, (_, index) => index * step).flatMap((cost) => [
    `<path d="M${LEFT} ${y(cost).toFixed(1)}H${RIGHT}" stroke="#d8dee4"/>`,
    text(LEFT - 8, y(cost) + 4, String(cost), "end"),
  ]);
  const lines = SERIES.flatMap(({ key, label, colour }, index) => {
    const points = curve.map((point) => `${x(point.size).toFixed(1)},${y(point[key]).toFixed(1)}`);
    const marks = curve.flatMap((point) => {
      const isUpper = point[key] === Math.max(point.parse, point.plan);
      return [
        `<circle cx="${x(point.size).toFixed(1)}" cy="${y(point[key]).toFixed(1)}" r="4" fill="${colour}"/>`,
        text(x(point.size), y(point[key]) + (isUpper ? -10 : 20), rounded(point[key]), "middle", colour),
      ];
    });
    const legendY = TOP + 10 + index * 22;
    return [
      `<polyline points="${points.join(" ")}" fill="none" stroke="${colour}" stroke-width="2"/>`,
      ...marks,
      `<circle cx="${RIGHT + 16}" cy="${legendY - 4}" r="4" fill="${colour}"/>`,
      text(RIGHT + 26, legendY, label, "start", colour),
    ];
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="sans-serif" font-size="13">`,
    `<rect width="${WIDTH}" height="${HEIGHT}" fill="#fff"/>`,
    text(LEFT, 28, "CPU microseconds per unchanged object", "start"),
    ...grid,
    ...curve.map(({ size }) => text(x(size), BOTTOM + 22, count(size))),
    text((LEFT + RIGHT) / 2, BOTTOM + 46, "Objects (logarithmic scale)"),
    ...lines,
    "</svg>\n",
  ].join("\n");
}
