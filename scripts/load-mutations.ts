import { readdirSync } from "node:fs";
import type { Mutation, Mutations } from "./mutation.js";

/** These entries of scripts/mutations, or all of them if no name is given. */
export async function mutationsNamed(names: readonly string[]): Promise<[string, Mutation][]> {
  const files = readdirSync(new URL("mutations", import.meta.url));
  const lists = await Promise.all(files.map((file) => import(`./mutations/${file}`)));
  const all: Mutations = Object.assign({}, ...lists.map((each) => each.MUTATIONS));
  return (names.length > 0 ? names : Object.keys(all)).map((name) => {
    if (!Object.hasOwn(all, name)) throw new Error(`There is no mutation ${name}: ${Object.keys(all).join(", ")}.`);
    return [name, all[name]!];
  });
}
