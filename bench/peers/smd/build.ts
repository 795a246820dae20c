import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { inRepository } from "../../harness/paths.js";

const DEBIAN_GOPATH = "/usr/share/gocode";
const LIBRARY = "src/sigs.k8s.io/structured-merge-diff";

/** Compiles driver.go against the installed source of the library. It downloads nothing. */
export function buildDriver(): { readonly program: string } | { readonly missing: string } {
  const roots = [...(process.env.GOPATH?.split(delimiter) ?? []), DEBIAN_GOPATH];
  const root = roots.find((each) => existsSync(join(each, LIBRARY)));
  if (root === undefined) return { missing: "Install Debian's golang-k8s-sigs-structured-merge-diff-dev." };
  if (spawnSync("go", ["version"]).status !== 0)
    return { missing: "Put Go on the PATH, such as conda-forge's go-nocgo." };

  const workspace = inRepository("bench/out/go");
  const folder = join(workspace, "src", "driver");
  mkdirSync(folder, { recursive: true });
  copyFileSync(inRepository("bench/peers/smd/driver.go"), join(folder, "driver.go"));
  // In GOPATH mode, only code beside a go.mod may import a path that ends in /v4.
  writeFileSync(join(folder, "go.mod"), "module driver\n\ngo 1.18\n");
  const env = {
    ...process.env,
    GO111MODULE: "off",
    GOTOOLCHAIN: "local",
    CGO_ENABLED: "0",
    GOPATH: workspace + delimiter + root,
  };
  execFileSync("go", ["build", "-o", "driver"], { cwd: folder, env, stdio: ["ignore", "ignore", "inherit"] });
  return { program: join(folder, "driver") };
}
