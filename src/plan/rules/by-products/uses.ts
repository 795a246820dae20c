import { IdentityMap } from "../../../model/identity-map.js";
import { isList, isObject, type Json } from "../../../model/json/json.js";
import { ANY } from "../../../model/kinds/schema.js";
import { identityOfRef, keyOf, type Identity } from "../../../model/ref.js";
import { toWire } from "../../../model/decode/wire.js";
import type { Context } from "../../context.js";
import type { Linked } from "../../members/plan-members.js";
import { addressOf } from "../../moves.js";
import type { RecordedByProduct } from "../../owner/records.js";
import { byProductsOf, mayHaveByProducts } from "./made.js";

/** What the wanted objects will have made, and what they name. Neither may be cleaned up. */
export class Uses {
  readonly made = new IdentityMap<RecordedByProduct>();
  readonly #decisions: readonly Linked[];
  readonly #context: Context;
  #named: IdentityMap<true> | undefined;

  constructor(decisions: readonly Linked[], context: Context) {
    this.#decisions = decisions;
    this.#context = context;
    for (const { member, live, task } of decisions) {
      if (!mayHaveByProducts(member, context)) continue;
      // An object that is not being written keeps making what it makes now, whatever its manifest says.
      const writes = task !== undefined && task.moves.length > 0;
      const updated = writes && !task.creates ? task.expected?.() : undefined;
      for (const each of byProductsOf(updated ?? (writes ? undefined : live) ?? member.manifest, context)) {
        const maker = addressOf(member, member.type).target;
        const rival = this.made.get(identityOfRef(each.target));
        if (rival === undefined || keyOf(member) < keyOf(identityOfRef(rival.maker))) {
          this.made.set(identityOfRef(each.target), { ...each, maker, doomed: false });
        }
      }
    }
  }

  /** By something other than its maker. */
  isNamed(identity: Identity): boolean {
    this.#named ??= this.#findNames();
    return this.#named.has(identity);
  }

  #findNames(): IdentityMap<true> {
    const named = new IdentityMap<true>();
    const secret =
      (namespace: string) =>
      (name: string): unknown =>
        named.set({ group: "", kind: "Secret", namespace, name }, true);
    for (const { member, links } of this.#decisions) {
      for (const link of links) named.set(link, true);
      if (member.type.custom)
        visitSecretNames(
          { ...member.manifest, metadata: undefined },
          false,
          secret(member.namespace || this.#context.namespace),
        );
    }
    for (const { target, path, entries } of this.#context.desired.contributions ?? []) {
      visitSecretNames(
        wireOrNothing(entries),
        NAMES_SECRETS.test(path.at(-1) ?? ""),
        secret(target.namespace ?? this.#context.namespace),
      );
    }
    return named;
  }
}

const NAMES_SECRETS = /secret|certificateRef|credentialName/i;

/** Custom kinds name Secrets in fields of their own, such as an Issuer's `ca.secretName` or a Gateway's `certificateRefs`. */
function visitSecretNames(value: Json | undefined, inSecretField: boolean, visit: (name: string) => unknown): void {
  if (typeof value === "string" && inSecretField) visit(value);
  else if (isList(value)) for (const item of value) visitSecretNames(item, inSecretField, visit);
  else if (isObject(value))
    for (const key in value)
      visitSecretNames(value[key], NAMES_SECRETS.test(key) || (inSecretField && key === "name"), visit);
}

/** Entries are as the caller gave them. What is wrong with them is reported when they are planned. */
function wireOrNothing(entries: unknown): Json | undefined {
  try {
    return toWire(entries, ANY);
  } catch {
    return undefined;
  }
}
