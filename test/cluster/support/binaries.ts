import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

const VERSION = process.env.KUBE_VERSION || "1.34.3";
const PROGRAMS = ["etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "helm"];
const PACKAGES = [`kubernetes-server=${VERSION}`, `kubernetes-client=${VERSION}`, "etcd", "kubernetes-helm"];

const HOW_TO_GET_THEM =
  `Set KUBE_BIN to a folder that holds ${PROGRAMS.join(", ")} (Kubernetes ${VERSION}), ` +
  "or put micromamba on the PATH so that they can be installed from conda-forge.";

const missingFrom = (folder: string): string[] => PROGRAMS.filter((name) => !existsSync(join(folder, name)));

/** The folder of the control plane's programs: `KUBE_BIN`, or a cached install from conda-forge. */
export function binaries(): string {
  const given = process.env.KUBE_BIN;
  const folder = given || join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), `kube-${VERSION}`, "bin");
  if (!given && missingFrom(folder).length > 0) {
    const flags = ["create", "-y", "-q", "-p", dirname(folder), "--override-channels", "-c", "conda-forge"];
    spawnSync("micromamba", [...flags, ...PACKAGES], { stdio: "inherit" });
  }
  const missing = missingFrom(folder);
  if (missing.length > 0) throw new Error(`${folder} lacks ${missing.join(", ")}. ${HOW_TO_GET_THEM}`);
  return folder;
}
