// The guards of `maxRestarting`.
import { edit, type Mutation, type Mutations } from "../mutation.js";

const [RULE, RESOLVE] = ["plan/rules/turns.ts", "plan/resolve/turns.ts"];
const law = (name: string): Mutation["caughtBy"] => ["turns.long.test", name];
const [WAITS, REPAIRS] = [law("waits only for a turn"), law("drift is repaired")];

export const MUTATIONS: Mutations = {
  "turn-needed": edit(RESOLVE, 'facts.turn === "granted"', "true", WAITS),
  "turn-kept": edit(RULE, "facts.eachMember(unreadyMember).length === 0", "true", ["pods/turns", "has no conditions"]),
  "turn-not-in-vain": edit(RESOLVE, ".filter(unlimited.goesAhead)", "", ["pods/turns", "takes no turn"]),
  "turn-drift": edit(RULE, "&& !repairsDrift(task)", "", REPAIRS),
  "turn-whole-rollout": edit(RULE, ": tasks.every(goesAhead)", ": true", law("own spec never waits")),
  "turn-own-fragment": edit(RULE, "|| before === is ?", "?", WAITS),
  "turn-repairs": edit(RESOLVE, "&& isRepair(edge, facts)", "&& false", REPAIRS),
  "turn-sources": edit(RESOLVE, "return !isRestamped ||", "return true ||", REPAIRS),
};
