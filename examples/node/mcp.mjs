// Usage: node mcp.mjs premise --dir DIR mcp
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "example", version: "1.0.0" });
await client.connect(new StdioClientTransport({ command, args }));
await client.listTools(); // from here on, the SDK checks each result against its tool's schema

// call returns a tool's reply, or the error object of a refusal.
async function call(name, args) {
  const result = await client.callTool({ name, arguments: args });
  return result.isError ? JSON.parse(result.content[0].text) : result.structuredContent;
}

await call("put", { id: "endpoint", content: "The API is at api.example.com" });
const { hits } = await call("search", { query: "api" });
await call("put", { id: "deploy", content: "POST the build to api.example.com/deploy", cites: [hits[0].record.id] });
console.log((await call("get", { id: "deploy" })).record.content);

console.log("would go stale:", (await call("impact", { id: "endpoint" })).ids.join());
await call("update", { id: "endpoint", content: "The API is at api.example.org" });
console.log("get:", (await call("get", { id: "deploy" })).code);

const { premises } = await call("explain", { id: "deploy" });
console.log("now:", premises[0].replacement.content);
await call("readmit", { id: "deploy", content: "POST the build to api.example.org/deploy", cites: ["endpoint"] });
console.log("check:", (await call("check", { ids: ["deploy"] })).states.deploy);

const release = { key: "deploy:build-7", target: "api:/deploy", environment: "prod", payload: "build 7", cites: ["deploy"] };
const { op_id, attempt } = await call("effect_begin", release);
await call("effect_finish", { op_id, attempt, state: "FULLY_COMMITTED", receipt: "201 Created" });
console.log("again:", (await call("effect_begin", release)).status);

const { effects } = await call("forget", { id: "endpoint", reason: "wrong host" });
console.log("done on that belief:", effects[0].key);

await client.close();
