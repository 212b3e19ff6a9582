// The 1.x and 2.x TypeScript clients behind one interface.

import assert from "node:assert/strict";

import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport as StdioV2 } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CallToolResultSchema, ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

export const LEGACY = "2025-11-25";
export const MODERN = "2026-07-28";

/** A URL, or the words of a command. */
export type Target = string | string[];
type Answer = (field: string) => string | boolean;
type Options = { signal?: AbortSignal; onprogress?: (report: { progress: number }) => void };
type Result = { content: { type: string; text?: string }[]; structuredContent?: unknown; isError?: boolean };

export interface Connection {
  /** The client also learns the output schemas here, and checks each later result against them. */
  toolNames(): Promise<string[]>;
  call(name: string, args: Record<string, unknown>, options?: Options): Promise<Result>;
  read(uri: string): Promise<unknown>;
  prompt(name: string, args: Record<string, string>): Promise<unknown>;
  close(): Promise<void>;
}

const INFO = { name: "onefold-check", version: "1" };
const capabilities = { elicitation: { form: {} } };

function spawning([command, ...args]: string[]) {
  return { command, args, env: process.env as Record<string, string> };
}

function accept(params: object, answer: Answer) {
  const { properties } = (params as { requestedSchema: { properties: object } }).requestedSchema;
  return {
    action: "accept" as const,
    content: Object.fromEntries(Object.keys(properties).map((key) => [key, answer(key)])),
  };
}

function connection(client: ClientV1 | v2.Client, call: Connection["call"]): Connection {
  return {
    call,
    toolNames: async () => (await client.listTools()).tools.map((tool) => tool.name),
    read: (uri) => client.readResource({ uri }),
    prompt: (name, args) => client.getPrompt({ name, arguments: args }),
    close: () => client.close(),
  };
}

export async function connectV1(target: Target, answer: Answer): Promise<Connection> {
  const client = new ClientV1(INFO, { capabilities });
  client.setRequestHandler(ElicitRequestSchema, ({ params }) => accept(params, answer));
  await client.connect(typeof target === "string" ? new HttpV1(new URL(target)) : new StdioV1(spawning(target)));
  return connection(
    client,
    (name, args, options) =>
      client.callTool({ name, arguments: args }, CallToolResultSchema, options) as Promise<Result>,
  );
}

export async function connectV2(target: Target, version: string, answer: Answer): Promise<Connection> {
  const client = new v2.Client(INFO, {
    capabilities,
    versionNegotiation: { mode: version === MODERN ? "auto" : "legacy" },
  });
  client.setRequestHandler("elicitation/create", ({ params }) => accept(params, answer));
  await client.connect(
    typeof target === "string" ? new v2.StreamableHTTPClientTransport(new URL(target)) : new StdioV2(spawning(target)),
  );
  assert.equal(client.getNegotiatedProtocolVersion(), version);
  return connection(client, (name, args, options) => client.callTool({ name, arguments: args }, options));
}
