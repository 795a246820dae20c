export { serve } from "./serve.js";
export { checkProgram } from "./program/check-program.js";
export type { Coverage, ProgramLawOptions } from "./program/types.js";
