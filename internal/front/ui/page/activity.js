import { api, batches, request } from './api.js';
import { describe } from './detail.js';
import { $, arrows, badge, clock, count, el, fill } from './dom.js';

const maxRows = 300, maxHeld = 50;
let chosen; // the id in the detail pane

export async function choose(id, note) {
  chosen = id;
  markChosen();
  // Until the new one is shown, the buttons there belong to another call.
  $('detail').inert = true;
  try {
    const decision = await api(`decisions/${id}`);
    if (id !== chosen) return;
    fill($('detail'), describe(decision, note, choose));
    $('detail').dataset.waiting = decision.waiting;
    for (const text of $('detail').querySelectorAll('pre')) text.scrollTop = (text.querySelector('mark')?.offsetTop ?? 0) - 60;
  } catch (error) {
    if (id === chosen) fill($('detail'), el('p.body', error.message));
  } finally {
    if (id === chosen) $('detail').inert = false;
  }
}

function markChosen() {
  for (const list of [$('held'), $('timeline')]) {
    const rows = [...list.children], stop = rows.find((row) => row.dataset.id === chosen) ?? rows[0];
    for (const row of rows) {
      row.ariaCurrent = row.dataset.id === chosen;
      row.tabIndex = row === stop ? 0 : -1;
    }
  }
}

function row(name, record, ...cells) {
  const node = el(name, { onclick: () => choose(record.id) }, cells);
  node.dataset.id = record.id;
  node.addEventListener('keydown', (event) => event.key === 'ArrowRight' && $('detail').focus());
  return node;
}

function timelineRow(r) {
  const byUser = r.outcome === 'by user';
  return row('button.row', r, clock(r.time), badge(byUser || r.approved ? 'person' : r.action, byUser ? r.kind : r.outcome),
    el('span.subject', r.subject || r.kind, !byUser && r.subject && el('span.muted', ` ${r.kind}`)),
    el('span.rules', r.rules?.join(', ')), el('span.took', r.elapsed_ms ? `${Math.max(r.elapsed_ms, 0.1).toFixed(1)} ms` : ''));
}

function heldRow(d) {
  const pieces = d.call.flatMap((part) => part.pieces);
  const text = (pieces.find((piece) => piece.kind === 'command') ?? pieces[0])?.text.slice(0, 300);
  return row('button.row.held', d, clock(d.time), el('span.subject', d.subject), el('code', text ?? d.rules?.join(', ')));
}

// showHeld brings the list in line with ids, leaving rows that stay in place. It never
// changes which call is in the detail pane, so that a click cannot land on a newer one.
export async function showHeld(ids) {
  const shown = ids.slice(-maxHeld), rows = [...$('held').children];
  for (const node of rows) if (!shown.includes(node.dataset.id)) node.remove();
  if ($('detail').dataset.waiting === 'true' && !$('detail').inert && !ids.includes(chosen)) choose(chosen);
  for (const id of shown.filter((id) => !rows.some((node) => node.dataset.id === id))) {
    const decision = await api(`decisions/${id}`);
    $('held').prepend(heldRow(decision));
    fill($('news'), `A call of ${decision.subject} is waiting.`);
  }
  $('waiting').hidden = !ids.length;
  fill($('more-held'), ids.length > maxHeld && `the latest ${maxHeld} of ${ids.length}`);
  if (!chosen && ids.length) await choose(ids.at(-1));
  markChosen();
}

export async function showStats() {
  const r = await api('report?since=24h'), n = (...actions) => count(actions.reduce((sum, a) => sum + (r.actions[a] ?? 0), 0));
  const stat = (name, value, note) => el('div.card', el('dt', name), el('dd', value, el('small', note)));
  fill($('stats'),
    stat('Checked in 24 hours', count(r.decisions), `${count(r.kinds.call ?? 0)} calls`),
    stat('Held or blocked', n('hold', 'block'), `${n('block')} blocked`),
    stat('Flagged text', n('redact', 'withhold', 'annotate'), `${n('withhold')} withheld`),
    stat('Median check', r.decisions ? `${r.latency_ms.p50.toFixed(2)} ms` : '–', r.decisions > 0 && `${Math.floor(1000 * r.on_time_share) / 10}% on time`));
}

let stream, statsTimer;

// follow shows the timeline until it is called again, and reconnects by itself.
export async function follow() {
  stream?.abort();
  const { signal } = stream = new AbortController();
  try {
    const response = await request($('flagged').checked ? 'timeline?flagged' : 'timeline', undefined, signal);
    fill($('link'), 'Live').className = 'live';
    const list = fill($('timeline'));
    for await (const records of batches(response)) {
      for (const record of records.slice(-maxRows)) list.prepend(timelineRow(record));
      while (list.children.length > maxRows) list.lastChild.remove();
      markChosen();
      if (records.some((r) => r.action === 'hold' || r.outcome === 'by user')) dispatchEvent(new Event('changed'));
      statsTimer ??= setTimeout(() => showStats().finally(() => statsTimer = undefined), 5000);
    }
  } catch (error) {
    if (error.status === 401) return;
    if (error.status) fill($('problem'), error.message);
  }
  if (signal.aborted) return;
  fill($('link'), 'Disconnected').className = '';
  setTimeout(() => signal.aborted || follow(), 2000);
}

$('flagged').onchange = follow;
for (const list of [$('held'), $('timeline')]) arrows(list, 'ArrowUp', 'ArrowDown');
