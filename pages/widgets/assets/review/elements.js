// Making and placing elements. Children that are strings go in as text, never as markup.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** On the pad or the slider, from 0 to 1. A mark that lacks a value is hidden. */
export function place(mark, x, y) {
  mark.hidden = x === null || y === null;
  mark.style.setProperty("--x", x);
  mark.style.setProperty("--y", y);
  return mark;
}
