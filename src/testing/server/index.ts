export { serve } from "./serve.js";
export { checkProgram } from "./program/check-program.js";
export type { ProgramLawOptions } from "./program/types.js";
