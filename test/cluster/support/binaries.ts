import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir, tmpdir, userInfo } from "node:os";
import { join } from "node:path";

const VERSION = process.env.KUBE_VERSION || "1.34.3";
const PROGRAMS = ["etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "helm"];
const PACKAGES = [`kubernetes-server=${VERSION}`, `kubernetes-client=${VERSION}`, "etcd", "kubernetes-helm"];

/** The folder that `variable` names, or else that of an install from conda-forge in `place`. */
function folderWith(programs: readonly string[], variable: string, place: string, packages: readonly string[]): string {
  const given = process.env[variable];
  const folder = given || join(place, "bin");
  const missing = (): string[] => programs.filter((name) => !existsSync(join(folder, name)));
  if (!given && missing().length > 0)
    spawnSync(
      "micromamba",
      ["create", "-y", "-q", "-p", place, "--override-channels", "-c", "conda-forge", ...packages],
      { stdio: "inherit" },
    );
  if (missing().length === 0) return folder;
  throw new Error(
    `${folder} lacks ${missing().join(", ")}. Set ${variable} to a folder that holds ${programs.join(", ")}, ` +
      `or put micromamba on the PATH so that ${packages.join(" ")} can be installed from conda-forge.`,
  );
}

/** The control plane's programs. */
export function binaries(): string {
  const cache = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
  return folderWith(PROGRAMS, "KUBE_BIN", join(cache, `kube-${VERSION}`), PACKAGES);
}

/** They are not in the home folder, because root has to run them as another user. */
export function postgresBinaries(): string {
  return folderWith(
    ["initdb", "postgres"],
    "POSTGRES_BIN",
    join(tmpdir(), `kubeplan-postgresql-of-${userInfo().uid}`),
    ["postgresql"],
  );
}
