import { follow, showHeld, showStats } from './activity.js';
import { api, request } from './api.js';
import { showChanges } from './changes.js';
import { $, arrows, el, fill, newest } from './dom.js';
import { showThresholds } from './thresholds.js';

async function showLoad() {
  if ($('plot').firstChild) return;
  fill($('plot'), el('p.empty.muted', 'Simulating…'));
  const svg = await request('load').then((response) => response.blob()).finally(() => fill($('plot')));
  fill($('plot'), el('img', { src: URL.createObjectURL(svg), alt: 'The share of harmful messages that each way of checking catches on time, as the load rises' }));
}

const views = { activity: showStats, changes: showChanges, thresholds: showThresholds, load: showLoad };

function open(view) {
  sessionStorage.view = view;
  for (const tab of $('tabs').children) {
    const name = tab.getAttribute('aria-controls');
    tab.ariaSelected = name === view;
    tab.tabIndex = name === view ? 0 : -1;
    $(name).hidden = name !== view;
  }
  return views[view]?.();
}

let standing = ''; // what is wrong with the policy or the state folder
const refresh = newest(async () => {
  let pending;
  try {
    pending = await api('pending');
  } catch (error) {
    if (error.status !== 401) return; // the timeline shows that the link is down
    clearInterval(polling);
    $('locked').hidden = false;
    document.body.classList.add('locked');
    return;
  }
  document.title = pending.held.length ? `(${pending.held.length}) picket` : 'picket';
  fill($('held-count'), pending.held.length || '');
  fill($('change-count'), pending.changes || '');
  fill($('mode'), pending.mode);
  if (pending.problem !== standing) fill($('problem'), standing = pending.problem);
  // A diff that is being read stays as it is; trusting a stale one is refused.
  if (pending.changes && !$('changes').hidden && !$('reviews').firstChild) await showChanges();
  await showHeld(pending.held);
});
const polling = setInterval(refresh, 2000);

addEventListener('unhandledrejection', (event) => fill($('problem'), event.reason.message));
addEventListener('click', () => fill($('problem'), standing), true);
addEventListener('changed', refresh);
for (const tab of $('tabs').children) tab.onclick = () => open(tab.getAttribute('aria-controls'));
arrows($('tabs'), 'ArrowLeft', 'ArrowRight');
open(sessionStorage.view ?? 'activity');
refresh();
follow();
