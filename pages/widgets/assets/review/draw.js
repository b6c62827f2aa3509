// Puts the deck and the draft on the page. Whatever a user wrote goes in as text, never as markup.
import { stepCount, stepValue, takesDigits, toUnit } from "./draft.js";

const LONG_TEXT = 220;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function dimensionRow(scale, dimension) {
  const row = element("div", { className: "dimension", role: "group", ariaLabel: scale.name });
  row.dataset.dimension = dimension;
  row.append(element("span", { className: "name" }, scale.name));
  if (!takesDigits(scale)) {
    const { low: min, high: max, step } = scale;
    row.append(element("input", { type: "range", min, max, step, ariaLabel: scale.name, tabIndex: -1 }), element("output"));
    return row;
  }
  for (let index = 0; index < stepCount(scale); index += 1) {
    const value = stepValue(scale, index);
    const digit = element("small", {}, value === index + 1 ? "" : String(index + 1));
    row.append(element("button", { value, tabIndex: -1 }, ...(digit.textContent ? [digit] : []), String(value)));
  }
  return row;
}

export class Drawing {
  constructor(root, settings) {
    this.find = (selector) => root.querySelector(selector);
    this.scales = settings.scales;
    this.rows = settings.scales.map(dimensionRow);
    this.chips = settings.emotions.map((name) => element("button", { value: name, tabIndex: -1 }, name));
    this.find(".dimensions").replaceChildren(...this.rows);
    this.find(".chips").replaceChildren(...this.chips);
  }

  deck(deck) {
    const { find } = this;
    find(".count").textContent = deck.loaded ? `${deck.done.toLocaleString("en")} of ${deck.total.toLocaleString("en")} done` : "";
    find("progress").value = deck.done / (deck.total || 1);
    find(".item").hidden = !deck.card;
    find(".empty").hidden = Boolean(deck.card);
    for (const action of ["save", "skip", "flag"]) find(`[data-do=${action}]`).disabled = !deck.card;
    find("[data-do=back]").disabled = !deck.place;
    if (deck.card) return;
    find(".card").removeAttribute("data-item");
    const [title, advice] = emptyMessage(deck);
    find(".empty h2").textContent = title;
    find(".empty p").textContent = advice;
    find(".empty .actions").hidden = !deck.isFinished;
    find("[data-do=takeSkipped]").hidden = !deck.skipped;
  }

  card(card) {
    const { find } = this;
    const withSpeaker = (speaker, text) => element("p", {}, ...(speaker ? [element("b", {}, `${speaker}: `)] : []), text);
    find(".card").dataset.item = card.item;
    find(".context").replaceChildren(...card.context.map(([speaker, text]) => withSpeaker(speaker, text)));
    find(".key").textContent = card.speaker ? `${card.speaker} · ${card.key}` : card.key;
    find(".badge").textContent = badge(card);
    find(".text").textContent = card.text;
    find(".text").classList.toggle("long", card.text.length > LONG_TEXT || card.context.length > 0);
    find(".words").textContent = card.words.length ? `Nearest words: ${card.words.join(", ")}` : "";
    // The item's own start must be in view, under as much of its context as fits.
    const reading = find(".reading");
    reading.scrollTop = card.context.length ? find(".about").offsetTop - reading.clientHeight * 0.5 : 0;
  }

  draft(draft, matches, chosen) {
    const { find } = this;
    const model = draft.card.prelabel ?? { vad: [null, null, null], emotions: [] };
    for (const [name, vad] of [["model", model.vad], ["own", draft.vad]]) {
      const [x, y, z] = vad.map((value, i) => (value === null ? null : toUnit(this.scales[i], value)));
      place(find(`.pad .${name}`), x, y);
      place(find(`.slider .${name}`), 0.5, z);
    }
    this.rows.forEach((row, i) => {
      const isNext = i === draft.cursor;
      row.classList.toggle("next", isNext);
      for (const button of row.querySelectorAll("button")) {
        button.ariaPressed = Number(button.value) === draft.vad[i];
        button.classList.toggle("model", Number(button.value) === model.vad[i]);
      }
      if (takesDigits(this.scales[i])) return;
      row.querySelector("input").value = draft.vad[i] ?? "";
      row.querySelector("output").textContent = isNext && draft.typed ? `${draft.typed}_` : (draft.vad[i] ?? "–");
    });
    for (const chip of this.chips) {
      chip.ariaPressed = draft.emotions.has(chip.value);
      chip.classList.toggle("model", model.emotions.includes(chip.value));
      chip.classList.toggle("unmatched", matches !== null && !matches.includes(chip.value));
      chip.classList.toggle("chosen", chip.value === chosen);
      if (chip.value === chosen) chip.scrollIntoView({ block: "nearest" });
    }
    find(".save-label").textContent = draft.isChanged ? "Save" : draft.rating ? "Next" : draft.card.prelabel ? "Accept" : "Save";
    find(".problem").textContent = matches?.length === 0 ? "No emotion matches. Press Esc to clear the search." : draft.problem;
  }

  saving({ trouble, text }) {
    this.find(".saved").textContent = text;
    this.find(".saved").classList.toggle("trouble", trouble);
  }
}

function place(mark, x, y) {
  mark.hidden = x === null || y === null;
  mark.style.setProperty("--x", x);
  mark.style.setProperty("--y", y);
}

function badge(card) {
  const last = card.decisions.at(-1);
  if (!last) return card.prelabel ? "" : "No pre-label: give your own rating";
  if (last.action === "flag") return last.note ? `You flagged this: ${last.note}` : "You flagged this";
  return last.action === "skip" ? "You skipped this" : "You rated this";
}

function emptyMessage(deck) {
  if (deck.unreachable) return ["The server is not answering", "Your decisions are kept in this browser, and are sent when it is back."];
  if (!deck.isFinished) return deck.prelabelling ? ["Pre-labelling", "The next items will be here in a moment."] : ["Loading", ""];
  if (deck.skipped) return ["You have reached the end", `You skipped ${deck.skipped} ${deck.skipped === 1 ? "item" : "items"}.`];
  return ["Every item is done", "Export the dataset, see it in 3D, or add more texts."];
}
