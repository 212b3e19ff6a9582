// JSON in which a number keeps every digit.
"use strict";

/** @typedef {Record<string, any>} JsonObject */

/** @type {((text: string) => object) | undefined} */
const rawJson = Reflect.get(JSON, "rawJSON");

/**
 * A number that JavaScript would change stays as raw text, which `JSON.stringify` writes back.
 * @param {string} text
 * @returns {any}
 */
function parseJson(text) {
  /** @type {(key: string, value: unknown, context?: { source: string }) => unknown} */
  const keepDigits = (_, value, context) =>
    typeof value === "number" && context && String(value) !== context.source ? rawJson?.(context.source) : value;
  return JSON.parse(text, keepDigits);
}

/**
 * The type of a value as JSON Schema names it, or `file`.
 * @param {unknown} value
 */
function typeOf(value) {
  if (typeof value === "number" || Reflect.get(JSON, "isRawJSON")(value)) {
    return /^-?\d+$/.test(JSON.stringify(value)) ? "integer" : "number";
  }
  return value === null ? "null" : Array.isArray(value) ? "array" : value instanceof File ? "file" : typeof value;
}

/**
 * @param {unknown} value
 * @returns {value is JsonObject}
 */
const isObject = (value) => typeOf(value) === "object";

/**
 * Never finds what an object inherits, such as `constructor`.
 * @param {unknown} object
 * @param {string} name
 */
const memberOf = (object, name) => (isObject(object) && Object.hasOwn(object, name) ? object[name] : undefined);

/**
 * Whether two values are equal, in any order of their members.
 * @param {unknown} a
 * @param {unknown} b
 */
function isSame(a, b) {
  /** @type {(key: string, value: unknown) => unknown} */
  const sorted = (_, value) =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([x], [y]) => (x < y ? -1 : 1))) : value;
  return JSON.stringify(a, sorted) === JSON.stringify(b, sorted);
}

/**
 * A string without its quotes, and anything else as JSON.
 * @param {unknown} value
 */
const spelt = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/**
 * Escapes the characters of JSON text that `pattern` matches.
 * @param {string} json
 * @param {RegExp} pattern
 */
const withEscapes = (json, pattern) =>
  json.replace(pattern, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
