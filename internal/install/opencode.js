// picket's plugin for OpenCode. "picket init" rewrites this file, and "picket init --undo" removes it.
import { spawn } from 'node:child_process';

const command = [];

// ask gives picket one event and returns its answer. Any failure throws, which stops the call.
function ask(payload) {
  return new Promise((resolve, reject) => {
    const fail = (why) => reject(new Error(`picket could not check this: ${why}`));
    const child = spawn(command[0], command.slice(1), { timeout: 60000, windowsHide: true });
    const stdout = [];
    const stderr = [];
    child.stdout.on('data', (chunk) => stdout.push(chunk));
    child.stderr.on('data', (chunk) => stderr.push(chunk));
    child.stdin.on('error', () => {}); // the exit status says why
    child.on('error', (error) => fail(`${error.message}; the user can run "picket doctor"`));
    child.on('close', (status, signal) => {
      if (status !== 0) return fail(Buffer.concat(stderr).toString().trim() || signal || status);
      try {
        resolve(JSON.parse(Buffer.concat(stdout).toString() || '{}'));
      } catch (error) {
        fail(error.message);
      }
    });
    child.stdin.end(JSON.stringify(payload));
  });
}

export const Picket = async ({ directory }) => {
  let config = {};
  const judge = async (input, output) => {
    const answer = await ask({ input, output, cwd: directory, servers: Object.keys(config.mcp ?? {}) });
    if (answer.decision) throw new Error(answer.reason);
    Object.assign(output, answer.output);
    const notice = answer.additionalContext;
    if (notice && typeof output.output === 'string') output.output = `${notice}\n${output.output}`;
    else if (notice) output.content = [{ type: 'text', text: notice }, ...(output.content ?? [])];
  };
  return {
    config: async (loaded) => { config = loaded; },
    'chat.message': (input, output) => judge(input, { parts: output.parts.filter((part) => part.type === 'text' && !part.synthetic) }).catch(() => {}),
    'tool.execute.before': judge,
    'tool.execute.after': judge,
  };
};
