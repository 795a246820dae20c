export { connect } from "./connection/connect.js";
export { runOperator } from "./program.js";

export type { Connection } from "./connection/connect.js";
export type { OperatorKind, OperatorOptions } from "./options.js";
