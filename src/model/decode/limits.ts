/** Levels of nesting in one object. Large CRDs reach about 40. */
export const MAX_DEPTH = 200;

/** The server refuses a larger request body. */
export const MAX_OBJECT_BYTES = 3 * 1024 * 1024;
