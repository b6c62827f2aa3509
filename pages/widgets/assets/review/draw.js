// Puts the deck and the draft on the page. Whatever a user wrote goes in as text, never as markup.
import { stepCount, stepValue, takesDigits, toUnit } from "./draft.js";
import { element, place } from "./elements.js";
import { drawOpinions } from "./opinions.js";
import { badge, emptyMessage, spokenCard, spokenDraft } from "./wording.js";

const LONG_TEXT = 220;

function dimensionRow(scale, dimension) {
  const row = element("div", { className: "dimension", role: "group", ariaLabel: scale.name, hidden: !scale.used });
  row.title = `${scale.low}: ${scale.ends[0]}. ${scale.high}: ${scale.ends[1]}.`;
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
    this.untrained = settings.untrained;
    this.rows = settings.scales.map(dimensionRow);
    const notes = new Map(settings.emotionNotes);
    this.chips = settings.emotions.map((name) => element("button", { value: name, tabIndex: -1, title: notes.get(name) ?? "" }, name));
    this.find(".dimensions").replaceChildren(...this.rows);
    this.find(".chips").replaceChildren(...this.chips);
    for (const part of root.querySelectorAll("[data-for]")) {
      part.hidden = ![settings.mode, settings.isLead && "lead"].includes(part.dataset.for);
    }
    this.#task(settings);
  }

  /** The question, the ends of the dimensions, and the guidelines. */
  #task({ question, guidelines, scales, emotionNotes }) {
    const { find } = this;
    find(".question").textContent = find(".guide h2").textContent = question;
    find(".guide p").textContent = guidelines;
    scales.flatMap((scale) => scale.ends.map((end) => (scale.used ? end : ""))).forEach((end, i) => {
      Object.assign(find(`[data-end="${i}"]`), { textContent: end, title: end });
    });
    find(".pad").hidden = !scales[0].used && !scales[1].used;
    find(".column").hidden = !scales[2].used;
    const ends = scales.filter((own) => own.used).flatMap(({ name, low, high, ends }) => [[`${name} ${low}`, ends[0]], [`${name} ${high}`, ends[1]]]);
    find(".guide dl").replaceChildren(...[...ends, ...emotionNotes].flatMap(([name, text]) => [element("dt", {}, name), element("dd", {}, text)]));
  }

  /** Where blind ratings have been enough to tell how far off a pre-label may be. */
  #intervals({ prelabel, margins }) {
    const ranges = this.scales.map((scale, i) => {
      if (!scale.used || !margins?.[i] || prelabel.vad[i] === null) return null;
      const middle = toUnit(scale, prelabel.vad[i]);
      return [Math.max(middle - margins[i], 0), Math.min(middle + margins[i], 1)];
    });
    for (const [area, ...sides] of [[".pad", ranges[0], ranges[1]], [".slider", null, ranges[2]]]) {
      const box = this.find(`${area} .likely`);
      box.hidden = !sides.some(Boolean);
      sides.flatMap((own) => own ?? [0, 1]).forEach((end, i) => box.style.setProperty(["--x0", "--x1", "--y0", "--y1"][i], end));
    }
    this.find(".has-margins").hidden = !ranges.some(Boolean);
  }

  #say(text) {
    if (this.find(".spoken").textContent !== text) this.find(".spoken").textContent = text;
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
    this.#say(`${title}. ${advice}`);
    find(".empty h2").textContent = title;
    find(".empty p").textContent = advice;
    find(".empty .actions").hidden = !deck.isFinished;
    find("[data-do=takeSkipped]").hidden = !deck.canGoBackToSkipped;
  }

  card(card) {
    const { find } = this;
    const withSpeaker = (speaker, text) => element("p", {}, ...(speaker ? [element("b", {}, `${speaker}: `)] : []), text);
    find(".card").dataset.item = card.item;
    find(".context").replaceChildren(...card.context.map(([speaker, text]) => withSpeaker(speaker, text)));
    find(".key").textContent = [card.speaker, card.key].filter(Boolean).join(" · ");
    find(".columns").replaceChildren(...card.columns.map(([name, text]) => element("span", {}, `${name}: ${text}`)));
    if (card.opinions) drawOpinions(find, card.opinions, this.scales, this.chips);
    this.#intervals(card);
    this.unspoken = spokenCard(card, this.scales);
    find(".badge").textContent = badge(card);
    find(".text").textContent = card.text;
    find(".text").classList.toggle("long", card.text.length > LONG_TEXT || card.context.length > 0);
    const guessed = card.prelabel?.emotions.filter((name) => this.untrained.includes(name)) ?? [];
    const notes = [["Nearest words", card.words], ["Untrained guess", guessed]].filter(([, names]) => names.length);
    find(".words").textContent = notes.map(([title, names]) => `${title}: ${names.join(", ")}`).join(" · ");
    // The item's own start must be in view, under as much of its context as fits.
    const reading = find(".reading");
    reading.scrollTop = card.context.length ? find(".about").offsetTop - reading.clientHeight * 0.5 : 0;
  }

  draft(draft, matches, chosen) {
    const { find } = this;
    const model = draft.card.prelabel ?? { vad: [null, null, null], emotions: [] };
    for (const [name, vad] of [["model", model.vad], ["own", draft.vad]]) {
      const [x, y, z] = vad.map((value, i) => (!this.scales[i].used ? 0.5 : value === null ? null : toUnit(this.scales[i], value)));
      place(find(`.pad .${name}`), x, y);
      place(find(`.slider .${name}`), 0.5, z);
    }
    this.rows.forEach((row, i) => {
      const isNext = i === draft.dimension;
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
    const unchanged = draft.rating?.vad ? "Next" : draft.card.opinions ? "Settle" : draft.card.prelabel ? "Accept" : "Save";
    find(".save-label").textContent = draft.isChanged && !draft.card.opinions ? "Save" : unchanged;
    // A redraw that changes nothing must not cut off the reading of the text.
    const state = spokenDraft(draft, chosen);
    if (this.unspoken || state !== this.spokenState) this.#say(`${this.unspoken ?? ""} ${state}`);
    [this.unspoken, this.spokenState] = [null, state];
    find(".problem").textContent = matches?.length === 0 ? "No emotion matches. Press Esc to clear the search." : draft.problem;
  }

  saving({ trouble, text }) {
    this.find(".saved").textContent = text;
    this.find(".saved").classList.toggle("trouble", trouble);
  }
}
