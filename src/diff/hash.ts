/*
 * A 128-bit structural hash of JSON, the same for any order of keys. It is part of the stored format: any change to its
 * output needs a new digest version.
 *
 * Words are absorbed with the HalfSipHash round over four 32-bit lanes. Each entry of a map is hashed from the initial
 * state and the results are added, which spares sorting the keys. It detects change; it does not resist an adversary.
 */
import type { Json, JsonObject } from "../model/json.js";

const lanes = new Int32Array(4);
const numberBytes = new DataView(new ArrayBuffer(8));

const TAG = { null: 1, false: 2, true: 3, number: 4, list: 5, map: 6, end: 7 };
const STRING_TAG = 0x40000000;
const WIDE_TAG = 0x80000000 | 0;

function reset(): void {
  lanes[0] = 0x6b756265;
  lanes[1] = 0x706c616e;
  lanes[2] = 0x1f83d9ab;
  lanes[3] = 0x5be0cd19;
}

function absorb(word: number): void {
  let a = lanes[0] as number;
  let b = lanes[1] as number;
  let c = lanes[2] as number;
  let d = (lanes[3] as number) ^ word;
  a = (a + b) | 0;
  b = ((b << 5) | (b >>> 27)) ^ a;
  a = (a << 16) | (a >>> 16);
  c = (c + d) | 0;
  d = ((d << 8) | (d >>> 24)) ^ c;
  a = (a + d) | 0;
  d = ((d << 7) | (d >>> 25)) ^ a;
  c = (c + b) | 0;
  lanes[0] = a ^ word;
  lanes[1] = ((b << 13) | (b >>> 19)) ^ c;
  lanes[2] = (c << 16) | (c >>> 16);
  lanes[3] = d;
}

function finish(): void {
  for (let round = 0; round < 4; round++) absorb(TAG.end);
}

/** Four ASCII characters make one word. Past the end, `charCodeAt` is not called, because that is slow. */
function absorbString(text: string): void {
  const { length } = text;
  absorb(STRING_TAG | length);
  for (let index = 0; index < length; index += 4) {
    const first = text.charCodeAt(index);
    const second = index + 1 < length ? text.charCodeAt(index + 1) : 0;
    const third = index + 2 < length ? text.charCodeAt(index + 2) : 0;
    const fourth = index + 3 < length ? text.charCodeAt(index + 3) : 0;
    if ((first | second | third | fourth) < 0x80) {
      absorb(first | (second << 8) | (third << 16) | (fourth << 24));
    } else {
      absorb(WIDE_TAG);
      absorb(first | (second << 16));
      absorb(third | (fourth << 16));
    }
  }
}

function absorbMap(map: JsonObject): void {
  const [a, b, c, d] = [lanes[0] as number, lanes[1] as number, lanes[2] as number, lanes[3] as number];
  let [sumA, sumB, sumC, sumD] = [0, 0, 0, 0];
  for (const key in map) {
    const value = map[key];
    if (value === undefined) continue;
    reset();
    absorbString(key);
    absorbValue(value);
    finish();
    sumA = (sumA + (lanes[0] as number)) | 0;
    sumB = (sumB + (lanes[1] as number)) | 0;
    sumC = (sumC + (lanes[2] as number)) | 0;
    sumD = (sumD + (lanes[3] as number)) | 0;
  }
  lanes[0] = (a + sumA) | 0;
  lanes[1] = (b + sumB) | 0;
  lanes[2] = (c + sumC) | 0;
  lanes[3] = (d + sumD) | 0;
  absorb(TAG.map);
}

function absorbValue(value: Json): void {
  if (typeof value === "string") absorbString(value);
  else if (typeof value === "boolean") absorb(value ? TAG.true : TAG.false);
  else if (value === null) absorb(TAG.null);
  else if (typeof value === "number") {
    // Adding zero turns -0 into 0, as JSON does.
    numberBytes.setFloat64(0, value + 0);
    absorb(TAG.number);
    absorb(numberBytes.getInt32(0));
    absorb(numberBytes.getInt32(4));
  } else if (Array.isArray(value)) {
    absorb(TAG.list);
    absorb(value.length);
    for (const item of value as readonly Json[]) absorbValue(item);
  } else absorbMap(value as JsonObject);
}

const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));

/** 32 hex digits. */
export function hash(value: Json): string {
  reset();
  absorbValue(value);
  finish();
  let hex = "";
  for (const lane of lanes)
    hex += `${HEX[lane >>> 24]}${HEX[(lane >>> 16) & 255]}${HEX[(lane >>> 8) & 255]}${HEX[lane & 255]}`;
  return hex;
}
