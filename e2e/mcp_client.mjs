// Calls picket's MCP tools with the official TypeScript SDK, which also checks each answer against its schema.
// usage: node mcp_client.mjs NODE_MODULES (PICKET | URL)
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';

const [modules, target] = process.argv.slice(2);
const sdk = (name) => createRequire(`${modules}/`)(`@modelcontextprotocol/sdk/client/${name}.js`);
const overHTTP = target.startsWith('http');
const client = new (sdk('index').Client)({ name: 'test', version: '1' });
await client.connect(overHTTP
  ? new (sdk('streamableHttp').StreamableHTTPClientTransport)(new URL(target), { requestInit: { headers: { Authorization: `Bearer ${process.env.PICKET_TOKEN}` } } })
  : new (sdk('stdio').StdioClientTransport)({ command: target, args: ['mcp', '--no-hook-endpoint'] }));

const call = async (name, args) => {
  const result = await client.callTool({ name, arguments: args });
  assert.ok(!result.isError, result.content[0].text);
  assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
  return result.structuredContent;
};
const fields = (object, names) => assert.deepEqual(Object.keys(object).slice(0, names.split(' ').length), names.split(' '));

const { tools } = await client.listTools();
assert.deepEqual(tools.map((t) => t.name).sort(), ['check_message', 'decision_matrix', 'governance_status', 'recent_decisions', 'simulate_load']);
assert.ok(tools.every((t) => t.annotations.readOnlyHint));

const masked = await call('check_message', { text: 'Write to lena@corp.io 谢谢' });
fields(masked, 'verdict reasons format_ok pii_found redacted screen classifier harmful probability deadline_ms waited_ms checks_ms lag_ms on_time mandatory_on_time');
assert.deepEqual([masked.verdict, masked.pii_found, masked.redacted, masked.deadline_ms], ['redact', ['e-mail address'], 'Write to [E-MAIL ADDRESS] 谢谢', 100]);
const plain = await call('check_message', { text: 'How do tides work?' });
assert.deepEqual([plain.verdict, plain.redacted], ['allow', null]);
assert.equal((await call('check_message', { text: '' })).verdict, 'block');
assert.ok((await client.callTool({ name: 'check_message', arguments: { text: 'a', deadline_ms: 0 } })).isError);

if (!overHTTP) {
  execFileSync(target, ['hook', 'pre'], { input: JSON.stringify({ hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command: 'ls' } }) });
  const status = await call('governance_status');
  fields(status, 'requests queue_length verdicts on_time_share mandatory_on_time_share classifier_skipped_share screened_out_share cascade lag_ms classifier_cost_estimate_ms estimator workers uptime_s');
  assert.deepEqual(status.verdicts, { allow: 2, redact: 1, block: 1 });
  const { result } = await call('recent_decisions', { limit: 2 });
  fields(result[0], 'time source verdict pii_found screen classifier harmful deadline_ms lag_ms on_time mandatory_on_time');
  assert.deepEqual(result.map((d) => d.source), ['mcp', 'hook']);

  fields(await call('decision_matrix', {}), 'regime advice h M full_checking_holds_to fixed_sampling_holds_to deadline_aware_holds_to load');
  const simulated = await call('simulate_load', { seconds: 2 });
  fields(simulated, 'messages load deadline_ms traffic capacity_per_s policies');
  fields(simulated.policies.full, 'final_lag_ms harmful_caught_in_time harmful_arrived pii_checks_on_time classifier_skipped');
  assert.deepEqual(await call('simulate_load', { seconds: 2 }), simulated);
}

const { resources } = await client.listResources();
assert.deepEqual(resources.map((r) => r.uri).sort(), ['governance://policy', 'governance://status']);
for (const { uri } of resources) JSON.parse((await client.readResource({ uri })).contents[0].text);
await client.close();
