import { api } from './api.js';
import { $, badge, el, fill } from './dom.js';

const lineTags = { '+': 'ins', '-': 'del', ' ': 'div' };

function tool({ name, summary, steers, diff }) {
  return el('section',
    el('h3.tool', el('code', name), ' ', summary, steers && badge('block', 'flagged')),
    diff.length ? el('div.diff', diff.map(([sign, text]) => el(lineTags[sign], el('span', sign), el('span', text)))) : el('p.muted', 'Its text was not kept.'));
}

function review({ server, digest, tools }) {
  async function trust() {
    try {
      await api('trust', { server, digest });
      fill($('news'), `Pinned the tools of ${server}.`);
    } finally {
      await showChanges();
      $('reviews').focus();
      dispatchEvent(new Event('changed'));
    }
  }
  return el('article.card',
    el('header', el('h2', server), el('span.muted', `${tools.length} to review`)),
    el('div.body', tools.map(tool)),
    el('footer', el('span.muted', 'Trusting pins these tools exactly as shown, and lets their text reach the agent.'), el('button.button', { onclick: trust }, 'Trust these tools')));
}

export async function showChanges() {
  fill($('reviews'), (await api('changes')).map(review));
}
