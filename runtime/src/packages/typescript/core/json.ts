// JSON in which an integer keeps every digit.

/** An integer of 64 or 128 bits. An output is a `bigint` only if a `number` could not hold it exactly. */
export type Int64 = number | bigint;

/** A pattern for a whole string would overflow the stack on a long one. */
const ESCAPE_QUOTE_OR_NUMBER = /\\.|"|-?\d[\d.eE+-]*/g;

export function randomWord(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** A large integer passes through `JSON` as a string that begins with this. It is never sent. */
const MARK = randomWord();
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, "g");

export function parse(text: string): unknown {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  const isLarge = (token: string): boolean => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
  let inString = false;
  const marked = text.replace(ESCAPE_QUOTE_OR_NUMBER, (token) => {
    if (token === '"') inString = !inString;
    return !inString && isLarge(token) ? `"${MARK}${token}"` : token;
  });
  return JSON.parse(marked, (_, value: unknown) =>
    typeof value === "string" && value.startsWith(MARK) ? BigInt(value.slice(MARK.length)) : value,
  );
}

export function stringify(whole: unknown): string {
  const text = JSON.stringify(whole, (_, value: unknown) => {
    // `JSON` would silently write null.
    if (typeof value === "number" && !Number.isFinite(value)) throw new RangeError(`JSON has no number for ${value}`);
    return typeof value === "bigint" ? `${MARK}${value}` : value;
  });
  return text.replace(MARKED, "$1");
}
