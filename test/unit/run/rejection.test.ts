import { expect, test } from "vitest";
import { failureOf } from "../../../src/run/replies.js";
import { problemOf } from "../../../src/run/step-result.js";
import { ref, secret } from "../../support/manifests.js";

const failure = (status: number, message: string, causes: object[] = []) =>
  failureOf({ status, body: JSON.stringify({ kind: "Status", message, details: { causes } }) });

test("a refusal keeps its meaning when a Secret holds the server's very words", () => {
  const message = 'webhook "w" denied the request: type: Invalid value: "Opaque": field is immutable';
  const refused = failure(422, message, [{ field: "type" }]);
  const problem = problemOf(ref(secret("s")), refused, "its update", { data: { text: btoa(message) } });
  expect(problem.cause).not.toContain("immutable");
  expect([problem.code, refused.rejection.fields]).toEqual(["immutable", ["type"]]);
});

test.for([
  [422, 'ConfigMap "c" is invalid: metadata.labels: Invalid value: "is immutable!": a valid label must be', "refused"],
  [403, 'configmaps "quota" is forbidden: User "u" may not', "forbidden"],
  [500, 'failed calling webhook: the value "cannot unmarshal \\"x\\"" timed out', "unanswered"],
] as const)("a value that the server quotes is not taken for its own words: %s %s", ([status, message, code]) => {
  expect(failure(status, message).rejection.code).toBe(code);
});

test("a quota's refusal gives each resource with its amounts", () => {
  const message =
    "exceeded quota: q, requested: pods=1,requests.cpu=500m, used: pods=2,requests.cpu=1, limited: pods=2,requests.cpu=1";
  const [pods, cpu] = failure(403, message).rejection.overQuota;
  expect([pods?.resource, cpu?.resource]).toEqual(["pods", "requests.cpu"]);
  expect([pods?.used, pods?.limited, cpu!.requested * 2n]).toEqual([
    pods!.requested * 2n,
    pods!.requested * 2n,
    cpu?.limited,
  ]);
});

test("a key that the server names is not taken for its own words", () => {
  const field = "data[is immutable]";
  expect(failure(422, `Secret "s" is invalid: ${field}: Invalid value: "x"`, [{ field }]).rejection.code).toBe(
    "refused",
  );
});

test.for([
  ["Tr0ub&4dor<3x", String.raw`Tr0ub\u00264dor\u003c3x`],
  ['aB3$x"Y7!kP2@w', String.raw`aB3$x\"Y7!kP2@w`],
  ['a"b\\c&d"e', String.raw`a\\\"b\\\\c\\u0026d\\\"e`],
])("the value %s is masked however the server escapes it", ([value, quoted]) => {
  const refused = failure(422, `invalid: <${quoted}>`);
  expect(problemOf(ref(secret("s")), refused, "it", { data: { key: btoa(value!) } }).cause).toMatch(
    /invalid: <\*{3}>$/,
  );
});

test.for([
  [
    403,
    'secrets "s" is forbidden: exceeded quota: q, requested: secrets=1, used: secrets=1, limited: secrets=1',
    "requested",
  ],
  [403, 'secrets "s" is forbidden: User "u" cannot create resource "secrets"', "forbidden"],
  [422, 'Secret "s" is invalid: data: Forbidden: field is immutable', "immutable"],
] as const)("a mask on the server's fixed words does not give a value away: %s %s", ([status, message, value]) => {
  const refused = failure(status, message, [{ field: "data" }]);
  expect(problemOf(ref(secret("s")), refused, "it", { data: { key: btoa(value) } }).cause).toContain(message);
});

test("a value that the server's validation quotes is masked", () => {
  const refused = failure(422, 'metadata.labels: Invalid value: "open sesame": not valid', [
    { field: "metadata.labels" },
  ]);
  const { cause } = problemOf(ref(secret("s")), refused, "it", { data: { key: btoa("open sesame") } });
  expect(cause).toContain('Invalid value: "***": not valid');
});
