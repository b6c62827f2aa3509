// The review card: turns keys and clicks into changes of the draft and decisions of the deck.
import { describe, outbox } from "../outbox.js";
import { Deck } from "./deck.js";
import { Draft, fromUnit } from "./draft.js";
import { Drawing } from "./draw.js";

const MARGIN_PIXELS = 16;
const COMMANDS = { Enter: "save", ">": "skip", "<": "back", "!": "flag", "?": "help", "#": "guide" };
const NUDGES = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowDown: [1, -1], ArrowUp: [1, 1] };

class Card {
  #listening = new AbortController();
  #chosen = 0;
  draft = null;

  constructor(root, settings, goToPage) {
    this.root = root;
    this.settings = settings;
    this.drawing = new Drawing(root, settings);
    this.find = this.drawing.find;
    this.search = this.find(".search");
    this.settles = settings.mode === "adjudicate";
    outbox.user = settings.user;
    this.deck = new Deck(settings, () => this.#draw());

    // On the document and capturing, so that keys work wherever the focus is, and before Streamlit's own.
    this.#on(document, "keydown", (event) => this.#key(event), true);
    this.#on(outbox, "change", () => this.drawing.saving(describe(settings.project)));
    this.#on(root, "click", (event) => this.#click(event, goToPage));
    this.#on(root, "input", (event) => this.#input(event.target));
    this.#on(root, "change", (event) => event.target.type === "range" && this.#rest());
    this.#drag(this.find(".pad"), (x, y) => [x, y]);
    this.#drag(this.find(".slider"), (x, y) => [undefined, undefined, y]);
    this.#rest();
    this.#draw();
  }

  close() {
    this.#listening.abort();
    this.deck.close();
  }

  #on(target, type, listener, capture = false) {
    target.addEventListener(type, listener, { capture, signal: this.#listening.signal });
  }

  /** Take the focus off any control, so that Enter saves again. */
  #rest() {
    this.find(".card").focus({ preventScroll: true });
  }

  #draw() {
    const { card } = this.deck;
    this.drawing.deck(this.deck);
    if (card !== this.draft?.card) {
      this.draft = card ? new Draft(card, this.settings) : null;
      this.search.value = "";
      if (card) this.drawing.card(card);
    }
    const matches = this.#matches();
    if (this.draft) this.drawing.draft(this.draft, matches, matches?.[this.#chosen]);
    this.drawing.saving(describe(this.settings.project));
  }

  /** An exact match first, then those that start with the letters, then those that hold them. */
  #matches() {
    const letters = this.search.value.trim().toLowerCase();
    if (!letters) return null;
    const rank = (name) => (name === letters ? 0 : name.startsWith(letters) ? 1 : 2);
    return this.settings.emotions.filter((name) => name.includes(letters)).sort((a, b) => rank(a) - rank(b));
  }

  save() {
    const { draft } = this;
    const rating = draft?.finish();
    if (!rating) return;
    if (draft.rating?.vad && !draft.isChanged && draft.card.decisions.at(-1) === draft.rating) this.deck.move(1);
    else this.deck.decide(this.settles ? "adjudicate" : "rate", { ...rating, scales: this.settings.scalesWritten });
  }

  skip() {
    if (this.settles || this.draft?.card.decisions.length) this.deck.move(1);
    else if (this.draft) this.deck.decide("skip", { seconds: this.draft.seconds });
  }

  back() {
    this.deck.move(-1);
  }

  undo() {
    if (this.deck.undo()) this.draft = null;
  }

  flag() {
    if (!this.draft) return;
    if (this.settles) return this.deck.decide("adjudicate", { seconds: this.draft.seconds });
    this.find(".note").value = "";
    this.find(".flagging").showModal();
  }

  sendFlag() {
    this.closeDialogs();
    const note = this.find(".note").value.trim().toWellFormed() || null;
    this.deck.decide("flag", { note, seconds: this.draft.seconds });
  }

  help() {
    this.find(".help").showModal();
  }

  guide() {
    this.find(".guide").showModal();
  }

  closeDialogs() {
    this.find("dialog[open]")?.close();
    this.#rest();
  }

  takeSkipped() {
    this.deck.takeSkipped();
  }

  #key(event) {
    const [target] = event.composedPath();
    if (event.isComposing) return;
    const elsewhere = !this.root.contains(target);
    if (elsewhere && target.closest("input, textarea, select, [contenteditable], [role=listbox]")) return;
    // A control that was reached with Tab keeps its own Enter and Space.
    const pressesControl = ["Enter", " "].includes(event.key) && target.matches("button:focus-visible, a:focus-visible");
    if (pressesControl && this.#tabbed) return;
    this.#tabbed = event.key === "Tab" || (event.key === "Shift" && this.#tabbed);

    let handled;
    if (this.find("dialog[open]")) handled = this.#dialogKey(event);
    else if (target === this.search && this.search.value) handled = this.#searchKey(event);
    else handled = this.#cardKey(event);
    if (!handled) return;
    event.preventDefault();
    event.stopPropagation();
    this.#draw();
  }

  #tabbed = false;

  #dialogKey({ key }) {
    const flagging = this.find(".flagging").open;
    if (key === "Enter" && flagging) this.sendFlag();
    else if (key === "Escape" || (!flagging && ["?", "#", "Enter"].includes(key))) this.closeDialogs();
    else return false;
    return true;
  }

  #searchKey({ key }) {
    const matches = this.#matches() ?? [];
    if (key === "Enter" && !matches.length) return true;
    if (key === "Enter") this.draft.toggle(matches[this.#chosen]);
    if (key === "Enter" || key === "Escape") this.#endSearch();
    else if (key in NUDGES && matches.length) {
      const step = ["ArrowRight", "ArrowDown"].includes(key) ? 1 : -1;
      this.#chosen = (this.#chosen + step + matches.length) % matches.length;
    } else return false;
    return true;
  }

  #endSearch() {
    this.search.value = "";
    this.#rest();
  }

  #cardKey(event) {
    const { key } = event;
    const { draft } = this;
    // AltGr, which some layouts need for < and >, arrives as Ctrl and Alt together.
    const shortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    const command = shortcut ? key.toLowerCase() === "z" && !event.shiftKey && !event.altKey && "undo" : COMMANDS[key];
    if (command) {
      // A key held down must not decide items that nobody has read.
      if (!event.repeat || command === "back") this[command]();
      return true;
    }
    if (shortcut || !draft) return false;
    if (/^\p{L}$/u.test(key)) {
      this.search.focus({ preventScroll: true });
      this.search.value += key;
      this.#chosen = 0;
    } else if (/^[\d.,-]$/.test(key)) {
      if (this.root.activeElement === this.search) return false;
      draft.type(key);
    } else if (key in NUDGES) {
      const [dimension, steps] = NUDGES[key];
      draft.nudge(event.shiftKey ? 2 : dimension, steps);
    } else if (key === " ") draft.next();
    else if (key === "Backspace") draft.erase();
    else if (key === "/") draft.emotions.clear();
    else if (key === "Escape") this.root.activeElement === this.search ? this.#endSearch() : draft.reset();
    else return false;
    return true;
  }

  #click(event, goToPage) {
    const button = event.target.closest("button");
    if (!button) return;
    const { do: action, page } = button.dataset;
    const row = button.closest(".dimension");
    if (page) goToPage(page);
    // The second click of a double click would decide the next item.
    else if (action && (event.detail < 2 || ["back", "undo"].includes(action))) this[action]();
    else if (row) this.draft.set(Number(row.dataset.dimension), Number(button.value));
    else if (!action) this.draft.toggle(button.value);
    if (event.detail && !this.find("dialog[open]")) this.#endSearch();
    this.#draw();
  }

  #input(field) {
    if (field.type === "range") this.draft.set(Number(field.parentElement.dataset.dimension), field.valueAsNumber);
    if (field === this.search) {
      this.#chosen = 0;
      if (!field.value) this.#rest();
    }
    this.#draw();
  }

  #drag(area, unitsAt) {
    const follow = (event) => {
      const box = area.getBoundingClientRect();
      const x = (event.clientX - box.left - MARGIN_PIXELS) / (box.width - 2 * MARGIN_PIXELS);
      const y = (box.bottom - event.clientY - MARGIN_PIXELS) / (box.height - 2 * MARGIN_PIXELS);
      unitsAt(x, y).forEach((unit, i) => unit !== undefined && this.draft?.set(i, fromUnit(this.settings.scales[i], unit)));
      this.#draw();
    };
    this.#on(area, "pointerdown", (event) => {
      if (event.button !== 0) return;
      area.setPointerCapture(event.pointerId);
      this.#endSearch();
      follow(event);
    });
    this.#on(area, "pointermove", (event) => area.hasPointerCapture(event.pointerId) && follow(event));
  }
}

// Streamlit calls this again on each rerun. The card, with what is being typed, lives through those.
const mounted = new WeakMap();

export default function mount({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".card");
  const same = (a, b) => JSON.stringify({ ...a, asked: null }) === JSON.stringify({ ...b, asked: null });
  let card = mounted.get(root);
  if (!card || !same(card.settings, data)) {
    card?.close();
    card = new Card(parentElement, data, (page) => setTriggerValue("page", page));
    mounted.set(root, card);
  }
  return () => {
    card.close();
    mounted.delete(root);
  };
}
