/** An integer is a `bigint`, so that the caller can tell whether it fits a number. */
export type Scalar = null | boolean | bigint | number | string;

const words = (value: Scalar, spellings: string): [string, Scalar][] =>
  spellings.split(" ").map((spelling) => [spelling, value]);

const WORDS = new Map<string, Scalar>([
  ["", null],
  ...words(null, "~ null Null NULL"),
  ...words(true, "y Y yes Yes YES true True TRUE on On ON"),
  ...words(false, "n N no No NO false False FALSE off Off OFF"),
  ...words(NaN, ".nan .NaN .NAN"),
  ...words(Infinity, ".inf .Inf .INF +.inf +.Inf +.INF"),
  ...words(-Infinity, "-.inf -.Inf -.INF"),
]);

const INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|[1-9]\d*|0)$/i;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i;
const FRACTION = /^\.\d+(?:_\d+)*(?:e[-+]?\d+(?:_\d+)*)?$/i;

/** What unquoted text means to kubectl: YAML 1.1 with Go's number syntax, but without dates, `12:30:45` and `=`. */
export function resolvePlain(text: string): Scalar {
  const word = WORDS.get(text);
  if (word !== undefined) return word;
  if (!/^[-+\d]/.test(text) && !FRACTION.test(text)) return text;
  const digits = text.replaceAll("_", "");
  return integerOf(digits) ?? (FLOAT.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : text);
}

function integerOf(text: string): bigint | undefined {
  const [, sign, digits] = INTEGER.exec(text) ?? [];
  if (digits === undefined || digits.length > 100) return undefined;
  const magnitude = BigInt(digits.replace(/^0(?=\d)/, "0o"));
  const integer = sign === "-" ? -magnitude : magnitude;
  return integer >= -(2n ** 63n) && integer < (sign === "" ? 2n ** 64n : 2n ** 63n) ? integer : undefined;
}

/** What text means under an explicit tag, or `undefined` if it cannot be of that type. Unknown tags leave it text. */
export function resolveTagged(text: string, tag: string): Scalar | undefined {
  const value = resolvePlain(text);
  switch (tag.replace("tag:yaml.org,2002:", "!!")) {
    case "!!null":
      return value === null ? value : undefined;
    case "!!bool":
      return typeof value === "boolean" ? value : undefined;
    case "!!int":
      return typeof value === "bigint" ? value : undefined;
    case "!!float":
      return typeof value === "bigint" || typeof value === "number" ? Number(value) : undefined;
    case "!!binary":
      return /^[A-Za-z\d+/=\n]*$/.test(text) ? Buffer.from(text, "base64").toString() : undefined;
    default:
      return text;
  }
}

/** The JSON key that kubectl makes of a scalar. It prints a float as Go's `%g` does, at single precision. */
export function keyText(key: NonNullable<Scalar>): string {
  if (typeof key !== "number") return String(key);
  const single = Math.fround(key);
  if (!Number.isFinite(single)) return Number.isNaN(single) ? ".nan" : single > 0 ? ".inf" : "-.inf";
  let precision = 1;
  while (Math.fround(Number(single.toPrecision(precision))) !== single) precision++;
  const shortest = Number(single.toPrecision(precision));
  const positional = shortest === 0 || (Math.abs(shortest) >= 1e-4 && Math.abs(shortest) < 1e6);
  return positional ? String(shortest) : shortest.toExponential().replace(/(?<=e[-+])(?=\d$)/, "0");
}
