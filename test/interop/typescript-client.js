// Connects the official TypeScript SDK as EVA would, and prints what it saw as JSON.
// Usage: node typescript-client.js v1|v2 streamable|sse|stdio URL TOKEN | COMMAND...
const [sdk, kind, ...target] = process.argv.slice(2);

const modules = {
  v1: ["index", "streamableHttp", "sse", "stdio"].map((name) => `@modelcontextprotocol/sdk/client/${name}.js`),
  v2: ["@modelcontextprotocol/client", "@modelcontextprotocol/client/stdio"],
}[sdk];
const { Client, StreamableHTTPClientTransport, SSEClientTransport, StdioClientTransport } =
  Object.assign({}, ...(await Promise.all(modules.map((name) => import(name)))));

function transport() {
  if (kind === "stdio") {
    return new StdioClientTransport({ command: target[0], args: target.slice(1), env: { EVA_TENANT_ID: "demo", EVA_TENANT_IDS: "main,demo" } });
  }
  const headers = { Authorization: `Bearer ${target[1]}`, "X-Eva-Tenant-Id": "demo", "X-Eva-Tenant-Ids": "main,demo" };
  const Transport = kind === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Transport(new URL(target[0]), { requestInit: { headers } });
}

const client = new Client({ name: "test", version: "1" }, sdk === "v2" ? { versionNegotiation: { mode: "auto" } } : {});
const errors = [];
client.onerror = (error) => errors.push(String(error));
await client.connect(transport());
console.log(JSON.stringify({
  revision: client.getNegotiatedProtocolVersion?.(),
  tools: (await client.listTools()).tools.map((tool) => tool.name),
  catalog: (await client.callTool({ name: "list_eva_tenants" })).structuredContent,
  report: (await client.callTool({ name: "get_report", arguments: { period: "январь \"2027\"" } })).structuredContent,
  refused: (await client.callTool({ name: "get_report", arguments: {} })).isError,
  errors,
}));
await client.close();
