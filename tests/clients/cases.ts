// The 1.x TypeScript client, the strictest, lists an app's tools and calls each with its cases. It checks each result
// against the tool's output schema.
//
// Usage: cases.ts URL PROGRAM

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

import { connectV1 } from "./connect.ts";
import { keepDigits } from "./digits.ts";

type Case = {
  name: string;
  input: Record<string, unknown>;
  expected: { outcome: string; code?: string; returns?: unknown };
};
type Capability = { surfaces: { mcp: string | null }; output_schema: { properties?: object }; cases: Case[] };

/** `actual` without the members that `expected` does not name, since a case's `returns` is a subset of the output. */
function narrowed(actual: unknown, expected: unknown): unknown {
  if (!(actual instanceof Object && expected instanceof Object)) return actual;
  const part = ([key, value]: [string, unknown]) => [key, narrowed(value, Reflect.get(expected, key))];
  if (Array.isArray(actual)) return Object.entries(actual).map((item) => part(item)[1]);
  return Object.fromEntries(
    Object.entries(actual)
      .filter(([key]) => key in expected)
      .map(part),
  );
}

const [url, program] = process.argv.slice(2);
const listing = execFileSync(program, ["capabilities", "--json"], { encoding: "utf8", maxBuffer: Infinity });
const capabilities = (JSON.parse(listing, keepDigits) as Capability[]).filter(({ surfaces }) => surfaces.mcp);

for (const [transport, target] of Object.entries({ stdio: [program, "mcp"], http: url })) {
  const client = await connectV1(target, (field) => assert.fail(`a case asked for ${field}`));
  const tools = await client.toolNames();
  assert.deepEqual(
    tools,
    capabilities.map(({ surfaces }) => surfaces.mcp),
  );
  for (const [at, { cases, output_schema }] of capabilities.entries()) {
    assert.ok(cases.length, `${tools[at]} has no case to call it with`);
    for (const { name, input, expected } of cases) {
      const result = await client.call(tools[at], input);
      const about = `${tools[at]}, ${name}: ${JSON.stringify(result)}`;
      assert.equal(result.isError ? JSON.parse(result.content[0].text ?? "").code : undefined, expected.code, about);
      const output = result.structuredContent as Record<string, unknown> | undefined;
      if (!output || !("returns" in expected)) continue;
      const isWrapped = `${Object.keys(output)}` === "result" && !("result" in (output_schema.properties ?? {}));
      const returns = JSON.parse(JSON.stringify(expected.returns));
      assert.deepEqual(narrowed(isWrapped ? output.result : output, returns), returns, about);
    }
  }
  await client.close();
  console.log(`ok: typescript 1.x, ${transport}: the cases of ${tools.length} tools`);
}
