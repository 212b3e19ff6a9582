// Writes the request for a capability's route.

import { ApiError } from "./errors.ts";
import { byteString, form, type Upload, withInlineFiles } from "./files.ts";
import { stringify } from "./json.ts";
import type { CallOptions, Operation, Outgoing } from "./operation.ts";

/** Throws `invalid_input` if the route cannot carry this input. */
export async function toRoute(operation: Operation, fields: [string, unknown][], options: CallOptions): Promise<Outgoing> {
  const { method = "GET", files = [] } = operation;
  const rest = new Map(fields);
  const take = (field: string): unknown => {
    const value = rest.get(field);
    rest.delete(field);
    return value;
  };
  const path = (operation.path ?? "").replace(/\{\*?([^}]+)\}/g, (_, field: string) =>
    segment(operation, field, take(field)),
  );
  const headers = new Headers({ Accept: operation.returns === "items" ? "text/event-stream" : "application/json, */*" });
  for (const [field, name] of operation.headers ?? []) {
    if (rest.has(field)) headers.set(name, header(operation, field, name, take(field)));
  }
  if (options.answers) headers.set("Onefold-Answers", inAscii(stringify(options.answers)));
  if (options.idempotencyKey !== undefined) headers.set("Idempotency-Key", inAscii(stringify(options.idempotencyKey)));
  if (operation.takesJson) {
    headers.set("Content-Type", "application/json");
    return { method, target: path, headers, body: stringify(await withInlineFiles(Object.fromEntries(rest))) };
  }

  const uploads = files.flatMap((field) => [take(field) ?? []].flat().map((file): [string, Upload] => [field, file as Upload]));
  const query = new URLSearchParams([...rest].flatMap(([field, value]) => pairs(operation, field, value))).toString();
  const target = query ? `${path}?${query}` : path;
  if (files.length === 0) return { method, target, headers };
  const [mediaType, body] = form(uploads);
  headers.set("Content-Type", mediaType);
  return { method, target, headers, body };
}

function text(operation: Operation, field: string, value: unknown): string {
  return typeof value === "string" && !operation.quoted?.includes(field) ? value : stringify(value);
}

function segment(operation: Operation, field: string, value: unknown): string {
  if (value === undefined || value === null || value === "" || value === "." || value === "..") {
    throw cannotSay("a path", field, value);
  }
  return encodeURIComponent(text(operation, field, value));
}

function header(operation: Operation, field: string, name: string, value: unknown): string {
  const written = text(operation, field, value);
  if (name === "If-Match" && value !== null) return `"${written.replace(/[^!#$&-~]/gu, encodeURIComponent)}"`;
  if (value === null || !written || written !== written.trim() || /\p{Cc}/u.test(written)) {
    throw cannotSay("a header", field, value);
  }
  return byteString(new TextEncoder().encode(written));
}

function pairs(operation: Operation, field: string, value: unknown): [string, string][] {
  if (value === null && operation.hasNullKey) return [["null", field]];
  if (!operation.lists?.includes(field)) return [[field, text(operation, field, value)]];
  const texts = [value].flat().map((item) => text(operation, field, item));
  if (value === null || (texts.length === 1 && texts[0] === "[]")) throw cannotSay("a query", field, value);
  return (texts.length > 0 ? texts : ["[]"]).map((item) => [field, item]);
}

function inAscii(json: string): string {
  return json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function cannotSay(place: string, field: string, value: unknown): ApiError {
  const cause = value === undefined ? "missing" : `${place} has no way to say ${stringify(value)}`;
  return new ApiError({ code: "invalid_input", message: `\`${field}\`: ${cause}` });
}
