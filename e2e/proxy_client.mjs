// The smallest stdio client, for the conformance suite's client scenarios: it
// starts the proxy for the suite's URL, lists the tools and calls each.
// Usage: node proxy_client.mjs PICKET URL
import { spawn } from 'node:child_process';
import readline from 'node:readline';

const [picket, url] = process.argv.slice(2);
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');
const proxy = spawn(picket, ['--url', url, ...(context.client_id ? ['--oauth-client-id', context.client_id] : [])], {
  stdio: ['pipe', 'pipe', 'inherit'],
  // The "browser" follows the suite's redirect, as a person who agrees would.
  env: { ...process.env, BROWSER: `${process.execPath} -e fetch(process.argv[1])`, PICKET_OAUTH_CLIENT_SECRET: context.client_secret ?? '' },
});
const lines = readline.createInterface({ input: proxy.stdout })[Symbol.asyncIterator]();
const send = (message) => proxy.stdin.write(JSON.stringify({ jsonrpc: '2.0', ...message }) + '\n');

let id = 0;
async function ask(method, params) {
  send({ id: ++id, method, params });
  for (;;) {
    const message = JSON.parse((await lines.next()).value);
    if (message.error) throw new Error(message.error.message);
    if (message.result) return message.result;
  }
}

try {
  await ask('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'e2e', version: '1' } });
  send({ method: 'notifications/initialized' });
  for (const { name } of (await ask('tools/list', {})).tools ?? []) await ask('tools/call', { name, arguments: {} });
} finally {
  proxy.stdin.end();
}
