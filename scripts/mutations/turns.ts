// The guards of `maxRestarting`.
import { edit, type Mutation, type Mutations } from "../mutation.js";

const [RULE, RESOLVE] = ["plan/rules/turns.ts", "plan/resolve/turns.ts"];
const test = (name: string): Mutation["caughtBy"] => ["unit/pods/turns.test", name];

export const MUTATIONS: Mutations = {
  "turn-needed": edit(RESOLVE, 'facts.turn === "granted"', "true", test("waits, and says why")),
  "turn-kept": edit(RULE, "facts.eachMember(unreadyMember).length === 0", "true", test("keeps the turn while")),
  "turn-not-in-vain": edit(RESOLVE, ".filter(unlimited.goesAhead)", "", test("neither asks for a turn")),
  "turn-drift": edit(RULE, "&& !repairsDrift(task)", "", test("for drift")),
  "turn-whole-rollout": edit(RULE, "? tasks.every(goesAhead)", "? true", test("to the end of its rollout")),
  "turn-own-fragment": edit(RULE, "|| before === is ?", "?", test("writes to the owner's spec itself")),
  "turn-repairs": edit(RESOLVE, "&& isRepair(edge, facts)", "&& false", test("gets the repairs")),
  "turn-sources": edit(RESOLVE, "return !isRestamped ||", "return true ||", test("keeps the sources")),
};
