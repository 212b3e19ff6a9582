// Calls a capability's MCP tool, and makes its result look like the response of a route.

import { ApiError, type ErrorJson, parseResponse, unexpected } from "./errors.ts";
import { toBase64, withInlineFiles } from "./files.ts";
import { stringify } from "./json.ts";
import type { CallOptions, Operation, Outgoing } from "./operation.ts";

const VERSION = "2026-07-28";

interface Block {
  type?: string;
  resource?: Block;
  text?: string;
  blob?: string;
  data?: string;
  uri?: string;
  mimeType?: string;
  _meta?: { "dev.onefold/file"?: { name?: string }; "dev.onefold/rendered"?: boolean };
}

interface Message {
  error?: { data?: ErrorJson };
  result?: {
    isError?: boolean;
    taskId?: string;
    content?: Block[];
    structuredContent?: { result?: unknown; items?: unknown[]; complete?: boolean; hint?: string };
  };
}

interface Part {
  type: "text" | "file";
  text?: string | undefined;
  media_type?: string | undefined;
  name?: string;
  data?: string | undefined;
}

export async function toTool(operation: Operation, fields: [string, unknown][], options: CallOptions): Promise<Outgoing> {
  const input = await withInlineFiles(Object.fromEntries(fields));
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": VERSION,
    "io.modelcontextprotocol/clientCapabilities": { extensions: { "io.modelcontextprotocol/tasks": {} } },
    "dev.onefold/answers": options.answers,
    "dev.onefold/idempotency-key": options.idempotencyKey,
  };
  const headers = new Headers({
    Accept: "application/json, text/event-stream, application/problem+json",
    "Content-Type": "application/json",
    "Mcp-Protocol-Version": VERSION,
    "Mcp-Method": "tools/call",
    "Mcp-Name": operation.tool ?? "",
  });
  for (const [name, ...path] of operation.mirrored ?? []) {
    const value = path.reduce((outer, key) => (outer as Record<string, unknown> | undefined)?.[key], input);
    if (value !== undefined && value !== null) headers.set(name, `=?base64?${textToBase64(String(value))}?=`);
  }
  const params = { name: operation.tool, arguments: input, _meta };
  const body = stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
  return { method: "POST", target: "/mcp", headers, body, isForTool: true };
}

export function asRouteResponse(operation: Operation, body: string): Response {
  const { result, error } = (parseResponse(body) ?? {}) as Message;
  if (!result) throw error?.data?.code ? new ApiError(error.data) : unexpected(body);
  const { content = [], structuredContent: structured = {} } = result;
  if (result.isError) throw new ApiError(parseResponse(content[0]?.text ?? "") as ErrorJson);
  if (operation.isJob) return new Response(stringify({ id: result.taskId }));
  const parts = content.filter((block) => !block._meta?.["dev.onefold/rendered"]).map(part);
  switch (operation.returns) {
    case "object":
      return new Response(stringify(structured));
    case "value":
      return new Response(stringify(structured.result ?? null));
    case "content":
      return new Response(stringify(parts));
    case "items": {
      const cut = { code: "too_large", reason: "output_too_large", message: structured.hint };
      const end = structured.complete ? "event: end\ndata: {}" : `event: error\ndata: ${stringify(cut)}`;
      return new Response([...(structured.items ?? []).map((item) => `data: ${stringify(item)}`), end, ""].join("\n\n"));
    }
    case "file": {
      const { media_type, name, data } = parts[0] ?? {};
      if (media_type === undefined || data === undefined) throw unexpected(body);
      const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
      const headers = new Headers({ "Content-Type": media_type, "Content-Length": `${bytes.length}` });
      if (name) headers.set("Content-Disposition", `attachment; filename*=UTF-8''${encodeURIComponent(name)}`);
      return new Response(bytes, { headers });
    }
  }
}

function part(block: Block): Part {
  if (block.type === "resource_link") {
    const message = `the file is too large for a tool; get it from ${block.uri}`;
    throw new ApiError({ code: "too_large", message, reason: "output_too_large" });
  }
  const { text, blob, data, mimeType, _meta } = block.resource ?? block;
  const known = _meta?.["dev.onefold/file"];
  if (!known) return { type: "text", text };
  return { type: "file", media_type: mimeType, ...known, data: text === undefined ? (blob ?? data) : textToBase64(text) };
}

function textToBase64(text: string): string {
  return toBase64(new TextEncoder().encode(text));
}
