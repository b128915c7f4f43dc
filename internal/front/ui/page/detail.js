import { api } from './api.js';
import { $, badge, el } from './dom.js';

function text({ field, pieces }) {
  const lines = pieces.reduce((n, piece) => n + piece.text.split('\n').length - 1, 1);
  return el('figure',
    el('figcaption', el('span', field || 'text'), lines > 8 && el('span', `${lines} lines`)),
    el('pre', pieces.map((piece) => piece.kind ? el('mark', { title: piece.kind }, piece.text) : piece.text)));
}

function scores(d) {
  return Object.entries(d.scores).filter(([, score]) => score >= 0.05).map(([name, score]) => {
    const bar = el('i');
    bar.style.width = `${100 * score}%`;
    return [el('dt', name.replace('_', ' ')), el('dd.score', el('span.meter', bar), score.toFixed(2))];
  });
}

function facts(d, choose) {
  const link = (id) => el('button.link', { onclick: () => choose(id) }, id);
  const all = {
    'folder': d.cwd, 'through': [d.source, d.client].filter(Boolean).join(', '), 'rules': d.rules?.join(', '), 'fault': d.fault,
    'encoder': d.deep !== 'screened out' && d.deep, 'answers': d.approved && link(d.approved),
    'taken from': d.chain.length > 0 && d.chain.map((from) => el('div', link(from.source), ' ', from.value)),
  };
  return Object.entries(all).map(([name, value]) => value && [el('dt', name), el('dd', value)]);
}

function actions(d, choose) {
  const answer = (approve) => async () => {
    $('detail').inert = true;
    let note = approve ? 'Approved. Have the agent repeat the call: it will run once.' : 'Refused. If your client is asking you too, say no there as well.';
    await api(`decisions/${d.id}`, { approve }).catch((error) => note = `Nothing was changed: ${error.message}`);
    await choose(d.id, note);
    $('detail').focus();
    dispatchEvent(new Event('changed'));
  };
  return el('footer', el('span.muted', 'An approval is for this exact call, once.'),
    el('button.button', { onclick: answer(false) }, 'Refuse'), el('button.button.primary', { onclick: answer(true) }, 'Approve'));
}

// describe lays out one decision. Choose shows another, or the same one with a note.
export function describe(d, note, choose) {
  const byUser = d.outcome === 'by user';
  const absent = d.action === 'pass' ? 'picket keeps no text of what passes.' : 'The text was not kept.';
  return [
    el('header', el('h2', badge(byUser || d.approved ? 'person' : d.action, byUser ? d.kind : d.outcome), ' ', d.subject || d.kind, !byUser && d.subject && el('span.muted', ` ${d.kind}`)),
      el('span.muted', new Date(d.time).toTimeString().slice(0, 8), ' · ', el('code', d.id))),
    el('div.body',
      d.reasons.map((reason) => el('p.reason', reason)),
      d.parts.map(text),
      d.kind !== 'call' && d.call.length > 0 && el('h3', 'The call that gave it'),
      d.call.map(text),
      !d.kept && !byUser && el('p.muted', absent),
      el('dl.facts', scores(d), facts(d, choose))),
    note && el('footer', { role: 'status' }, el('span', note)),
    d.waiting && actions(d, choose),
  ];
}
