/*
 * Hot loop: the arithmetic of the hash, on four 32-bit numbers. Each takes in every word with its own multiplier and
 * rotation, and they are mixed at the end. Any change needs a new digest version; test/unit/format holds the results.
 */
export interface HashState {
  readonly a: number;
  readonly b: number;
  readonly c: number;
  readonly d: number;
}

export const START: HashState = { a: 0x6b756265, b: 0x706c616e, c: 0x1f83d9ab, d: 0x5be0cd19 };

/** A leaf's first word holds one of these and its length. All are above any index of a list. */
export const TEXT = 1 << 30;
export const LITERAL = 1 << 29;

const rotate = (word: number, bits: number): number => (word << bits) | (word >>> (32 - bits));

export const stepA = (state: number, word: number): number => rotate(Math.imul(state ^ word, 0x9e3779b1), 13);
export const stepB = (state: number, word: number): number => rotate(Math.imul(state ^ word, 0x85ebca77), 19);
export const stepC = (state: number, word: number): number => rotate(Math.imul(state ^ word, 0xc2b2ae3d), 7);
export const stepD = (state: number, word: number): number => rotate(Math.imul(state ^ word, 0x27d4eb2f), 26);

function avalanche(word: number): number {
  const once = Math.imul(word ^ (word >>> 16), 0x21f0aaad);
  const twice = Math.imul(once ^ (once >>> 15), 0x735a2d97);
  return twice ^ (twice >>> 15);
}

const NOTHING: HashState = { a: 0, b: 0, c: 0, d: 0 };

/** The sum of the hashes of some leaves. */
export class Sum implements HashState {
  a = 0;
  b = 0;
  c = 0;
  d = 0;

  constructor(start: HashState = NOTHING) {
    this.a = start.a;
    this.b = start.b;
    this.c = start.c;
    this.d = start.d;
  }

  addLeaf(path: HashState, type: number, text: string): this {
    const { length } = text;
    let { a, b, c, d } = path;
    for (let at = 0, word = type | length; ; at += 2) {
      a = stepA(a, word);
      b = stepB(b, word);
      c = stepC(c, word);
      d = stepD(d, word);
      if (at >= length) break;
      // Reading past the end would be slow.
      word = text.charCodeAt(at) | (at + 1 < length ? text.charCodeAt(at + 1) << 16 : 0);
    }
    a = avalanche(a ^ b);
    b = avalanche(b ^ c);
    c = avalanche(c ^ d);
    d = avalanche(d ^ a);
    this.a = (this.a + a) | 0;
    this.b = (this.b + b) | 0;
    this.c = (this.c + c) | 0;
    this.d = (this.d + d) | 0;
    return this;
  }

  /** 32 hex digits. */
  toString(): string {
    const { a, b, c, d } = mixed(this);
    // Joined pieces would stay a tree of strings, many times the size, in each step of a large plan.
    for (let at = 0; at < 8; at++) {
      CODES[at] = digitOf(a, at);
      CODES[at + 8] = digitOf(b, at);
      CODES[at + 16] = digitOf(c, at);
      CODES[at + 24] = digitOf(d, at);
    }
    return String.fromCharCode(...CODES);
  }

  /** Whether `text.slice(at)` is what `toString` would give, without making either string. */
  matchesHex(text: string, at: number): boolean {
    if (text.length !== at + 32) return false;
    const { a, b, c, d } = mixed(this);
    return (
      hasHexAt(text, at, a) && hasHexAt(text, at + 8, b) && hasHexAt(text, at + 16, c) && hasHexAt(text, at + 24, d)
    );
  }
}

/** In the bare sum, one edit would make the same difference to every object. */
function mixed(sum: HashState): HashState {
  return new Sum().addLeaf(sum, LITERAL, "");
}

const CODES = Array.from({ length: 32 }, () => 0);

/** The character code of one of a word's eight hex digits. */
function digitOf(word: number, at: number): number {
  const value = (word >>> (28 - 4 * at)) & 15;
  return value + (value < 10 ? 48 : 87);
}

function hasHexAt(text: string, start: number, word: number): boolean {
  for (let at = 0; at < 8; at++) if (text.charCodeAt(start + at) !== digitOf(word, at)) return false;
  return true;
}
