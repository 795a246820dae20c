// Views of a parsed installation. They let different plans be measured against the same parse.
import type { ApiObject } from "../../src/index.js";
import { setOf } from "../../src/model/format.js";
import type { Input } from "./workload.js";

export function beforeInstall(owner: ApiObject): (input: Input) => Input {
  const wasThere = (object: ApiObject): boolean => setOf(object) === undefined && object.kind !== owner.kind;
  return ({ live, desired }) => ({ live: [...live.filter(wasThere), owner], desired: { ...desired, owner } });
}

export function wantingNothing({ live, desired }: Input): Input {
  return { live, desired: { ...desired, objects: [], policy: { allowEmpty: true } } };
}
