// Gets Plotly ready for a lead. Running it would hold up a card's keys, so that waits until the pointer is on a link.
document.head.append(Object.assign(document.createElement("link"), { rel: "prefetch", href: new URL("../plotly.min.js", import.meta.url) }));
addEventListener("pointerover", ({ target }) => {
  if (/\/(explore|one-text|lexicon)$/.test(target.closest?.("a")?.pathname)) import("./library.js");
});

export default function mount() {}
