export { serve } from "./serve.js";
export { checkProgram, type ProgramLawOptions } from "./check-program.js";
