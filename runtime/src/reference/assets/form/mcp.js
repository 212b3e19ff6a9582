// Calls a capability that has no route, as an MCP tool, resource or prompt.

/** This version needs no handshake and no session. */
const MCP_VERSION = "2026-07-28";

/**
 * @param {Operation} operation
 * @param {JsonObject} input
 * @param {CallOptions} options
 * @returns {Promise<Reply>}
 */
async function callMcp(operation, input, { signal, answers, key, onProgress }) {
  const sent = await withInlineFiles(input);
  const [method, params] = mcpRequest(operation, sent);
  const _meta = {
    progressToken: 1,
    "io.modelcontextprotocol/protocolVersion": MCP_VERSION,
    "io.modelcontextprotocol/clientCapabilities": { extensions: { "io.modelcontextprotocol/tasks": {} } },
    "dev.onefold/answers": answers,
    "dev.onefold/idempotency-key": key || undefined,
  };
  const headers = new Headers({
    Accept: "application/json, text/event-stream, application/problem+json",
    "Content-Type": "application/json",
    "Mcp-Protocol-Version": MCP_VERSION,
    "Mcp-Method": method,
    "Mcp-Name": mcpHeader(params.name ?? params.uri),
  });
  for (const [name, ...path] of operation.mirrored ?? []) {
    const value = path.reduce(memberOf, sent) ?? undefined;
    if (value !== undefined) headers.set(name, mcpHeader(spelt(value)));
  }
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: { ...params, _meta } });
  const response = await authorizedFetch(`${APP}/mcp`, { method: "POST", headers, body, signal });
  if (mediaTypeOf(response) === "application/json") return mcpReply(response, parseJson(await response.text()));
  if (mediaTypeOf(response) !== "text/event-stream") return refusalOf(response);
  for await (const events of eventsOf(response)) {
    for (const message of events.map(({ data }) => parseJson(data))) {
      if (!message.method) return mcpReply(response, message);
      if (message.method === "notifications/progress")
        onProgress?.({ ...message.params, done: message.params.progress });
    }
  }
  throw new NoReply("The connection closed before the result came.");
}

/** @param {string} text */
const mcpHeader = (text) => (/^[!-<>-~][!-~]*$/.test(text) ? text : `=?base64?${btoa(byteString(text))}?=`);

/**
 * @param {Operation} operation
 * @param {JsonObject} input
 * @returns {[string, JsonObject]}
 */
function mcpRequest({ tool, resource, prompt }, input) {
  const given = Object.entries(input).filter(([, value]) => value !== null);
  if (prompt) {
    return [
      "prompts/get",
      { name: prompt, arguments: Object.fromEntries(given.map(([name, value]) => [name, spelt(value)])) },
    ];
  }
  if (!resource) return ["tools/call", { name: tool, arguments: input }];
  const stray = given.find(([name]) => !resource.includes(`{${name}}`) && !resource.includes(`{+${name}}`));
  if (stray) throw new FieldProblem(pathTo("", stray[0]), "The resource's URI has no place for this field.");
  const uri = resource.replace(/\{(\+?)([^}]+)\}/g, (_, holdsSlashes, name) => {
    const text = encodeURIComponent(spelt(memberOf(input, name) ?? ""));
    if (!text) throw cannotSay("the URI", name, "");
    return holdsSlashes ? text.replaceAll("%2F", "/") : text;
  });
  return ["resources/read", { uri }];
}

/**
 * @param {Response} response
 * @param {JsonObject} message
 * @returns {Reply}
 */
function mcpReply(response, { result, error }) {
  if (error) return failedWith("MCP error", error.data?.code ? error.data : error);
  if (!result) throw notFromApp(response);
  if (result.isError) return failedWith("Tool error", parseJson(result.content[0].text));
  if (result.taskId) return { status: "Task", job: result.taskId };
  if (result.messages) {
    const message = (/** @type {JsonObject} */ { role, content }) => ({ role, content: mcpPart(content) });
    return { status: "Prompt", value: result.messages.map(message) };
  }
  /** @type {JsonObject[]} */
  const blocks = (result.contents ?? result.content).filter(
    (/** @type {JsonObject} */ it) => !it._meta?.["dev.onefold/rendered"],
  );
  const parts = blocks.length === 1 ? mcpPart(blocks[0]) : blocks.map(mcpPart);
  return { status: result.contents ? "Resource" : "Tool result", value: result.structuredContent ?? parts };
}

/**
 * A content block as text, as data, or as the JSON of a file.
 * @param {JsonObject} block
 */
function mcpPart(block) {
  const { text, blob, data, mimeType, _meta } = block.resource ?? block;
  const file = _meta?.["dev.onefold/file"];
  if (file) return { media_type: mimeType, ...file, data: blob ?? data ?? btoa(byteString(text)) };
  return mimeType === "application/json" ? parseJson(text) : (text ?? block);
}
