// The token leaves the address bar at once. This tab keeps it, so that a reload works.
if (location.hash.length > 1) sessionStorage.token = location.hash.slice(1);
history.replaceState(null, '', '/');
addEventListener('hashchange', () => location.reload());

export async function request(path, body, signal) {
  const response = await fetch(`/api/${path}`, {
    method: body ? 'POST' : 'GET', body: JSON.stringify(body), signal, headers: { Authorization: `Bearer ${sessionStorage.token}` },
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response;
}

export const api = async (path, body) => (await request(path, body)).json();

// batches yields the lines of a response, decoded, as they arrive.
export async function* batches(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = '', chunk; !(chunk = await reader.read()).done;) {
    const lines = (rest + chunk.value).split('\n');
    rest = lines.pop();
    yield lines.map((line) => JSON.parse(line));
  }
}
