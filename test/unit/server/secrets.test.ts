import { expect, test } from "vitest";
import { replayCommand } from "../../../src/cli/check/replay.js";
import { Secrets } from "../../../src/testing/server/program/secrets.js";

const PASSWORD = 'p@ss w"rd/+9182';
const secret = (value: string) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name: "login", namespace: "default" },
  data: { value: btoa(value) },
});

function masked(text: string, see: (secrets: Secrets) => void): string | undefined {
  const secrets = new Secrets();
  see(secrets);
  return secrets.mask([text])[0];
}

test.for([
  PASSWORD,
  JSON.stringify(PASSWORD).slice(1, -1),
  encodeURIComponent(PASSWORD),
  new URLSearchParams({ q: PASSWORD }).toString().slice(2),
  btoa(PASSWORD),
  btoa(`admin:${PASSWORD}`),
  Buffer.from(PASSWORD).toString("hex"),
  Buffer.from(PASSWORD).join(" "),
  Buffer.from(PASSWORD).join(", "),
])("a Secret's value is masked as %s", (form) => {
  expect(masked(`login with ${form} failed`, (secrets) => secrets.sawObject(secret(PASSWORD)))).toBe(
    "login with *** failed",
  );
});

test.for<[string, (secrets: Secrets) => void]>([
  ["a line of a Secret", (secrets) => secrets.sawObject(secret("-----BEGIN-----\nopen-sesame-1\n"))],
  ["a Secret's URL", (secrets) => secrets.sawObject(secret("postgres://u:open-sesame-1@db"))],
  [
    "a write that was never stored",
    (secrets) =>
      secrets.sawRequest({
        method: "POST",
        path: "/api/v1/namespaces/default/secrets",
        headers: {},
        body: JSON.stringify(secret("open-sesame-1")),
      }),
  ],
  ["a variable", (secrets) => secrets.sawVariables({ AWS_SECRET_ACCESS_KEY: "open-sesame-1" })],
  ["a variable's URL", (secrets) => secrets.sawVariables({ DATABASE_URL: "postgres://u:open%2Dsesame-1@db/x" })],
  ["a connection string", (secrets) => secrets.sawVariables({ DB: "host=db password=open-sesame-1 port=1" })],
  ["a spec", (secrets) => secrets.sawSpec({ env: [{ name: "DB_PASSWORD", value: "open-sesame-1" }] })],
])("a password from %s is masked", ([, see]) => {
  expect(masked("got open-sesame-1", see)).toBe("got ***");
});

test.for([
  [Buffer.from("café-9182"), String.raw`'caf\xc3\xa9-9182'`],
  [Buffer.from([255, 0, 97, 10, 200]), String.raw`'\xff\x00a\n\xc8'`],
  [Buffer.from([255, 0, 97, 10, 200]), "255,0,97,10,200"],
] as const)("bytes are masked however they are printed: %#", ([bytes, form]) => {
  expect(masked(`got ${form}`, (secrets) => secrets.sawObject(secret(bytes.toString("latin1"))))).toBe("got ***");
});

test("names and ordinary settings stay", () => {
  const variables = { PWD: process.cwd(), GIT_AUTHOR_EMAIL: "someone", MAX_TOKENS: "4096", USE_AUTH: "true" };
  const text = `GET default/secrets/login ${Object.values(variables).join(" ")} basic`;
  const see = (secrets: Secrets): void => {
    secrets.sawObject(secret("login"));
    secrets.sawVariables(variables);
    secrets.sawSpec({ auth: "basic" });
  };
  expect(masked(text, see)).toBe(text);
});

test("the command for a replay holds no credential, and says which it left out", () => {
  const flags = ["check", "-e", "API_TOKEN=x", "--env=DATABASE_URL=postgres://u:hunter2@db/x", "-e", "MODE=once"];
  const program = ["op", "--password=pass", "--token", "hunter2", "--db", "mysql://u:hunter2@db", "--secret-name", "a"];
  expect(replayCommand([...flags, "--budget", "1m", "--", ...program], program.length, "h1", false)).toEqual({
    text: "kubeplan check -e API_TOKEN --env=DATABASE_URL -e MODE=once --replay h1 -- op '--password=***' --token '***' --db 'mysql://u:***@db' --secret-name a",
    withheld: ["API_TOKEN", "DATABASE_URL"],
    hasMaskedArgument: true,
  });
});
