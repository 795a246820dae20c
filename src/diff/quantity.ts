const QUANTITY = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|[eE]([+-]?\d{1,3})|([numkMGTPE]?))$/;
const DECIMAL = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const UNIT = 10n ** 9n;
const LARGEST_BINARY = (2n ** 63n - 1n) * UNIT;

interface Quantity {
  /** The magnitude in billionths, rounded up. */
  readonly nanos: bigint;
  readonly negative: boolean;
  readonly format: "binary" | "decimal" | "exponent";
  /** The server keeps text that passes its quick test for being canonical, as "1.500" does. */
  readonly verbatim: boolean;
}

const divideUp = (value: bigint, by: bigint): bigint => (value + by - 1n) / by;

function parse(text: string): Quantity | undefined {
  const [matched, sign, whole = "", fraction = "", binary, exponent, decimal = ""] = QUANTITY.exec(text) ?? [];
  if (!matched) return undefined;
  const digits = (whole.replace(/^0+/, "") || "0") + fraction;
  const power = binary !== undefined ? 0 : exponent !== undefined ? Number(exponent) : DECIMAL.indexOf(decimal) * 3 - 9;
  const scale = power - fraction.length;
  const binaryPower = BINARY.indexOf(binary ?? "");
  const mantissa = BigInt(digits) * 1024n ** BigInt(binaryPower);
  const nanos = scale >= -9 ? mantissa * 10n ** BigInt(scale + 9) : divideUp(mantissa, 10n ** BigInt(-scale - 9));
  const negative = sign === "-";
  if (binary !== undefined) {
    const verbatim = fraction === "" && digits.length + binaryPower * 3 <= 14 && BigInt(digits) % 8n !== 0n;
    return { nanos: nanos > LARGEST_BINARY ? LARGEST_BINARY : nanos, negative, format: "binary", verbatim };
  }
  const verbatim = digits.length <= 18 && scale >= -9 && scale % 3 === 0 && !/^0|000$/.test(digits);
  return { nanos, negative, format: exponent === undefined ? "decimal" : "exponent", verbatim };
}

function canonicalText({ nanos, negative, format }: Quantity): string {
  if (nanos === 0n) return "0";
  const binary = format === "binary" && nanos >= 1024n * UNIT && nanos % UNIT === 0n;
  const base = binary ? 1024n : 1000n;
  let [digits, steps] = [binary ? nanos / UNIT : nanos, 0];
  for (; digits % base === 0n; steps++) digits /= base;
  const exponent = steps === 3 ? "" : `e${steps * 3 - 9}`;
  const suffix = binary ? BINARY[steps] : format === "exponent" ? exponent : DECIMAL[steps];
  return `${negative ? "-" : ""}${digits}${suffix ?? ""}`;
}

/** A quantity as the server writes it (`0.5` is "500m", "1024Mi" is "1Gi"), or nothing if it is none. */
export function canonicalQuantity(value: string | number): string | undefined {
  if (typeof value === "string" && /^[1-9]\d{0,2}(?:m|Mi|Gi)?$/.test(value)) return value;
  const text = String(value).trim();
  const quantity = parse(text);
  return quantity && (quantity.verbatim ? text : canonicalText(quantity));
}

/** As `canonicalQuantity`, but rounded up to thousandths, as in requests, limits and capacities. */
export function resourceQuantity(value: string | number): string | undefined {
  const text = canonicalQuantity(value);
  const quantity = text !== undefined && /[nu.]|e-/i.test(text) ? parse(text) : undefined;
  if (quantity === undefined || quantity.nanos % 1_000_000n === 0n) return text;
  return canonicalText({ ...quantity, nanos: divideUp(quantity.nanos, 1_000_000n) * 1_000_000n });
}

/** The amount in billionths, for comparing quantities that are written differently. */
export function quantityAmount(value: unknown): bigint | undefined {
  const quantity = typeof value === "string" || typeof value === "number" ? parse(String(value).trim()) : undefined;
  return quantity && (quantity.negative ? -quantity.nanos : quantity.nanos);
}
