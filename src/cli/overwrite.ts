import { stat } from "node:fs/promises";
import { ThrownInputError } from "./errors.js";

/** Throws if the file that a flag writes is one of `others`, under any name. */
export async function refuseOverwrite(flag: string, output: string, others: readonly string[]): Promise<void> {
  const written = await identityOf(output);
  if (written !== undefined && (await Promise.all(others.map(identityOf))).includes(written))
    throw new ThrownInputError(`${flag} would overwrite a file that the command uses`, "Name another file.", {
      file: output,
    });
}

/** Nothing for a device or a pipe, which holds nothing to lose. */
async function identityOf(path: string): Promise<string | undefined> {
  const found = await stat(path, { bigint: true }).catch(() => undefined);
  return found?.isFile() ? `${found.dev} ${found.ino}` : undefined;
}
