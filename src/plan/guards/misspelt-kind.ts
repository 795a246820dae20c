import { groupBy } from "../../model/order.js";
import type { Guard } from "../rules/facts.js";
import { sortById } from "../tasks/task.js";

/** A manifest of an unknown kind may be a misspelling of the live object that has its name, so that object stays. */
export const misspeltKind: Guard = ({ written }) => {
  const unknown = written.filter(({ member }) => member.unknownKind !== undefined);
  const byName = groupBy(sortById(unknown), ({ target }) => target.name);
  return ({ purpose, target }) =>
    purpose === "delete" || purpose === "keep" ? byName.get(target.name)?.[0]?.problem : undefined;
};
