/** Keeps the digits of an integer that a JavaScript number would round, so that it is sent as it was written. */
export function keepDigits(_key: string, value: unknown, context?: { source: string }): unknown {
  const { rawJSON } = JSON as unknown as { rawJSON(text: string): unknown };
  return Number.isInteger(value) && !Number.isSafeInteger(value) && context ? rawJSON(context.source) : value;
}
