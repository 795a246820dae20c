const specimens: object[] = [];

/**
 * V8 throws away the code that it compiled for a class when a full collection finds no instance. Compiling it again
 * would cost a large plan a third of its time, so the classes in the hot loops keep one empty instance. The same befalls
 * a closure, which is why those loops call top-level functions.
 */
export function keepShapeOf(specimen: object): void {
  specimens.push(specimen);
}
