import { expect, onTestFinished, test, vi } from "vitest";
import { Likeness } from "../../../src/testing/server/program/likeness.js";
import { Traffic } from "../../../src/testing/server/program/traffic.js";

test.for([
  [1, "sends GET default/configmaps without a pause"],
  [20, undefined],
] as const)("a request every %i ms is no sign of work, and is a busy loop: %s", ([everyMs, endless]) => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const traffic = new Traffic(new Likeness((role) => role));
  for (let count = 0; count < 3000; count++) {
    traffic.sawRequest({ method: "GET", path: "/api/v1/namespaces/default/configmaps", headers: {} });
    vi.advanceTimersByTime(everyMs);
  }
  expect(traffic).toMatchObject({ stirs: 1, endless });
});
