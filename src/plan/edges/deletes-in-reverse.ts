import type { SetRule } from "../rules/facts.js";
import { afterUsers } from "../rules/removals/order.js";
import { result } from "../tasks/result.js";

/** A delete follows the writes that stop using the object, and the deletes of its dependents. */
export const deletesInReverse: SetRule = (facts) =>
  facts.removals.some(({ purpose }) => purpose === "delete") ? afterUsers(facts.deletes, facts) : result();
