// Lists, reads, and follows a link with the official TypeScript SDK. Prints the last read.
// Arguments: the tablane binary, the URL of an open tab, and the name of a link there.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, startUrl, linkName] = process.argv.slice(2);
const client = new Client({ name: "official-sdk", version: "1.0.0" });
await client.connect(new StdioClientTransport({ command, args: ["mcp", "--json"], env: process.env }));

async function call(name, input) {
  const { isError, content } = await client.callTool({ name, arguments: input });
  if (isError) throw new Error(`${name} failed: ${content[0].text}`);
  return JSON.parse(content[0].text);
}

const { tabs } = await call("BrowserTabs", {});
const { clientId, tabId } = tabs.find((tab) => tab.url === startUrl);
const { documentId, url, nodes } = await call("BrowserRead", { clientId, tabId });
const { nodeId } = nodes.find((node) => node.role === "link" && node.name === linkName);

await call("keeper_tool_search", { query: "follow a link" });
// The SDK checks the list against its own schemas.
const { tools } = await client.listTools();
const follow = tools.find((tool) => tool.name.endsWith("browser-live-follow-read"));
const { steps } = await call(follow.name, { clientId, tabId, documentId, nodeId, expectedUrl: url, mode: "scene" });

console.log(JSON.stringify(steps.at(-1).result));
await client.close();
