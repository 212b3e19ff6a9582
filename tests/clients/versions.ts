// One real TypeScript SDK for each protocol version, with its own validation on, calls every shape with generated values.
// Then it gets the things that differ between the versions.
//
// Usage: versions.ts SHAPES_URL AGENTS_URL PROGRAM GENERATED_CALLS

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import type { Client } from "@modelcontextprotocol/sdk/client/index.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";

import { keepDigits } from "./digits.ts";

const SDKS = {
  "2024-11-05": "sdk-2024-11-05/",
  "2025-03-26": "sdk-2025-03-26/",
  "2025-06-18": "sdk-2025-06-18/",
  "2025-11-25": "@modelcontextprotocol/sdk/",
  "2026-07-28": "@modelcontextprotocol/client",
};
type Version = keyof typeof SDKS;

const [shapesUrl, agentsUrl, program, generated] = process.argv.slice(2);
const calls: [string, Record<string, unknown>][] = JSON.parse(readFileSync(generated, "utf8"), keepDigits);
assert.ok(calls.length > 400);

/** The SDKs differ little in the parts that are used here, so the types of one stand for all. */
async function connect(version: Version, app: string, url?: string): Promise<Client> {
  const isModern = version === "2026-07-28";
  const load = (old: string, modern = "") => import(SDKS[version] + (isModern ? modern : old));
  const options = { capabilities: { elicitation: {} }, versionNegotiation: { mode: "auto" } };
  const client: Client = new (await load("client/index.js")).Client({ name: "versions", version: "1" }, options);
  const spawned = { command: program, args: ["mcp"], env: { ...process.env, TEST_APP: app } };
  const transport: Transport = url
    ? new (await load("client/streamableHttp.js")).StreamableHTTPClientTransport(new URL(url))
    : new (await load("client/stdio.js", "/stdio")).StdioClientTransport(spawned);
  if (version >= "2025-06-18") {
    const refills = version === "2025-06-18" ? '["large"]' : ["large"];
    const request = isModern ? "elicitation/create" : (await load("types.js")).ElicitRequestSchema;
    client.setRequestHandler(request, () => ({ action: "accept", content: { size: "large", refills } }));
  }
  client.onerror = (error) => assert.ok(isClosing.has(client), error);
  await client.connect(transport);
  const spoken = isModern ? Reflect.get(client, "getNegotiatedProtocolVersion").call(client) : undefined;
  assert.equal(spoken ?? (await load("types.js")).LATEST_PROTOCOL_VERSION, version);
  return client;
}

/** Closing aborts the client's own stream of notifications, which it reports as an error. */
const isClosing = new Set<Client>();
const close = (client: Client) => isClosing.add(client) && client.close();

async function shapes(client: Client): Promise<void> {
  await client.listTools();
  for (const [name, args] of calls) {
    const about = `${name}, ${JSON.stringify(args)}`;
    const result = await client.callTool({ name, arguments: args }).catch((error) => assert.fail(`${about}: ${error}`));
    assert.ok(!result.isError, `${about}: ${JSON.stringify(result)}`);
  }
  await close(client);
}

async function agents(client: Client, version: Version, hasRoutes: boolean): Promise<void> {
  const call = async (name: string) => (await client.callTool({ name })).content as { type: string; text: string }[];
  assert.ok((await client.listTools()).tools.some((tool) => tool.name === "show"));
  assert.equal((await call("show"))[0].text, '{"count":40}');
  assert.equal((await call("ring"))[0].type, version < "2025-03-26" ? "resource" : "audio");
  if (hasRoutes) assert.equal((await call("backup"))[0].type, version < "2025-06-18" ? "text" : "resource_link");
  if (version >= "2025-06-18") assert.equal((await call("order"))[0].text, '{"size":"large","refills":["large"]}');
  for (const { uri } of (await client.listResources()).resources) {
    assert.equal((await client.readResource({ uri })).contents.length, 1);
  }
  await close(client);
}

for (const version of Object.keys(SDKS) as Version[]) {
  await shapes(await connect(version, "shapes"));
  await agents(await connect(version, "agents"), version, false);
  // The first version has no Streamable HTTP.
  if (version !== "2024-11-05") {
    await shapes(await connect(version, "shapes", shapesUrl));
    await agents(await connect(version, "agents", agentsUrl), version, true);
  }
  console.log(`ok: typescript, ${version}: ${calls.length} generated calls`);
}
