import { api } from './api.js';
import { $, badge, clock, count, el, fill, newest } from './dom.js';

const titles = {
  'call destructive': 'Hold a destructive call', 'call exfiltration': 'Hold a call that leaks', 'call harmful': 'Block harmful text in a call',
  'result injection': 'Warn of instructions in a result', 'result secret': 'Mask a secret in a result',
  'description steering': 'Flag a tool that steers', 'message harmful': 'Block a harmful message',
};

let moved = {}; // the dragged thresholds, by setting
const since = () => `?since=${$('period').value}`;

function histogram({ kind, score, setting, threshold, counts }) {
  const title = titles[`${kind} ${score}`] ?? setting, top = Math.log1p(Math.max(...counts)), width = 1 / counts.length;
  const bars = counts.map((n, i) => {
    const bar = el('i', { title: `${count(n)} from ${(i * width).toFixed(2)} to ${((i + 1) * width).toFixed(2)}` });
    bar.style.height = `${100 * Math.log1p(n) / top}%`;
    return bar;
  });
  const slider = el('input', { type: 'range', min: 0, max: 1, step: 0.01, value: moved[setting] ?? threshold, ariaLabel: title });
  const value = el('span.value'), chart = el('div.chart', el('div.bars', bars), slider);
  chart.style.setProperty('--was', threshold);
  function draw() {
    const now = moved[setting] ?? threshold;
    chart.style.setProperty('--now', now);
    fill(value, now !== threshold && el('s', threshold.toFixed(2)), ' ', now.toFixed(2));
    bars.forEach((bar, i) => bar.classList.toggle('over', (i + 1) * width > now + 1e-9));
  }
  slider.oninput = () => {
    if (slider.valueAsNumber === threshold) delete moved[setting];
    else moved[setting] = slider.valueAsNumber;
    draw();
    replay();
  };
  draw();
  return el('section.card.histogram', el('h3', title, value),
    el('p.muted', `${count(counts.reduce((a, b) => a + b))} ${kind}s · `, el('code', setting.replace('thresholds.', ''))),
    chart, el('div.axis', ['0', '0.5', '1'].map((tick) => el('span', tick))));
}

const replay = newest(async () => {
  $('replay').ariaBusy = true;
  const dragged = Object.keys(moved).length > 0;
  const r = await api(`replay${since()}`, moved).finally(() => $('replay').ariaBusy = false);
  const copy = el('button.button.small', { onclick: () => navigator.clipboard.writeText(r.yaml).then(() => fill(copy, 'Copied')) }, 'Copy');
  const summary = `${count(r.changed)} of ${count(r.decisions)} decisions change`;
  if (dragged) fill($('news'), summary);
  fill($('replay'),
    el('div', el('p.big', (1000 * r.stops / Math.max(r.calls, 1)).toFixed(1), el('small', 'interruptions per 1,000 calls')), el('p.muted', summary)),
    r.ignored.map((setting) => el('p.reason', `Ignored, since it would loosen a layer above yours: ${setting}`)),
    Object.entries(r.moves).map(([move, n]) => {
      const [was, now] = move.split(' -> ');
      return el('p.move', badge(was), '→', badge(now), el('b', count(n)));
    }),
    r.changed > 0 && el('div.latest', el('h3', 'The latest'), r.latest_changes.slice(-6).reverse().map((c) =>
      el('p', clock(c.time), el('span.subject', c.tool || c.kind), el('span.rules', c.rules.join(', '))))),
    dragged ? el('figure', el('figcaption', el('span', { title: r.file }, 'To keep this, paste it into your policy'), copy), el('pre', { id: 'yaml' }, r.yaml.trimEnd()))
      : el('p.muted', 'This is your present policy. Moving a line changes nothing until you paste the result into it.'));
});

export async function showThresholds() {
  const { histograms } = await api(`report${since()}`);
  fill($('histograms'), histograms.filter((h) => h.counts.some(Boolean)).map(histogram));
  await replay();
}

$('period').onchange = showThresholds;
$('reset').onclick = () => {
  moved = {};
  return showThresholds();
};
