import { expect, test } from "vitest";
import { canonicalQuantity, quantityAmount, resourceQuantity } from "../../../src/diff/quantity.js";

test.for([
  [0.5, "500m"],
  ["1000m", "1"],
  ["1024Mi", "1Gi"],
  ["1.5Gi", "1536Mi"],
  ["0.5Ki", "512"],
  ["1000k", "1M"],
  [2000, "2k"],
  ["1e3", "1e3"],
  ["1.5e3", "1500"],
  ["1.500", "1.500"],
  ["0Gi", "0"],
  ["-0.1", "-100m"],
  ["0.1n", "1n"],
  ["", undefined],
  ["1GB", undefined],
  ["1K", undefined],
  ["one", undefined],
] as const)("%j is spelled %j", ([sent, stored]) => {
  expect(canonicalQuantity(sent)).toBe(stored);
});

test("resources round up to thousandths", () => {
  expect(resourceQuantity("100u")).toBe("1m");
});

test("an amount does not depend on its spelling", () => {
  expect(quantityAmount("1Gi")).toBe(1_073_741_824n * 10n ** 9n);
  expect(quantityAmount(1_073_741_824)).toBe(quantityAmount("1Gi"));
});
