// All text enters the page through spell(), as text nodes.

export const $ = (id) => document.getElementById(id);

// Tag characters are shown as the ASCII that they smuggle; other unseen ones by number.
const unseen = /([\u{E0020}-\u{E007E}]+|(?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}])/u;

function spell(text) {
  const nodes = new DocumentFragment();
  text.replaceAll('\r\n', '\n').split(unseen).forEach((piece, i) => {
    if (i % 2 === 0) return nodes.append(piece);
    const codes = Array.from(piece, (c) => c.codePointAt(0));
    const chip = document.createElement('span');
    chip.className = 'spelled';
    chip.textContent = codes[0] >= 0xe0020 && codes[0] <= 0xe007e
      ? `<invisible: ${codes.map((c) => String.fromCharCode(c - 0xe0000)).join('')}>`
      : `<U+${codes[0].toString(16).toUpperCase().padStart(4, '0')}>`;
    nodes.append(chip);
  });
  return nodes;
}

// fill replaces what is in node. Children are nodes, text, lists of them, or false for none.
export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) node.append(child instanceof Node ? child : spell(String(child)));
  }
  return node;
}

// el makes an element from "tag.class.class", its properties if any, and its children.
export function el(name, ...children) {
  const [tag, ...classes] = name.split('.');
  const node = document.createElement(tag);
  node.className = classes.join(' ');
  if (children[0]?.constructor === Object) Object.assign(node, children.shift());
  return fill(node, children);
}

// arrows moves the focus among the children of list, which together take one Tab stop.
export function arrows(list, previous, next) {
  list.addEventListener('keydown', (event) => {
    const { target } = event;
    const to = { [previous]: target.previousElementSibling, [next]: target.nextElementSibling, Home: list.firstElementChild, End: list.lastElementChild }[event.key];
    if (!to) return;
    event.preventDefault();
    to.focus();
    to.click();
  });
}

// newest wraps an async task so that one runs at a time, and once more if it was asked for meanwhile.
export function newest(task) {
  let running, again;
  return async () => {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again) {
        again = false;
        await task();
      }
    } finally {
      running = false;
    }
  };
}

export const count = (n) => n.toLocaleString('en');
export const badge = (action, words = action) => el('span.badge', { className: `badge ${action}` }, words);

export function clock(time) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return el('time', { dateTime: time, title: date.toLocaleString() },
    today ? date.toTimeString().slice(0, 8) : date.toLocaleDateString('en', { month: 'short', day: 'numeric' }));
}
