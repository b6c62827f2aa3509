// The cards behind, in view and ahead, and the decisions made about them. Knows nothing of the page.
import { ask } from "../api.js";
import { flush, post, unsaved } from "../outbox.js";

const REFILL_BELOW = 40;
const KEPT_BEHIND = 500;
const POLL_MS = 250;
const RETRY_MS = 1000;

const newUid = () => Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join("-");

export const ratingOf = (card) => card.decisions.findLast((decision) => decision.action === "rate");
const isSettled = (card) => card.decisions.some((decision) => decision.action !== "skip");

export class Deck {
  cards = [];
  place = 0;
  loaded = false;
  unreachable = false;
  prelabelling = false;
  total = 0;
  done = 0;
  skipped = 0;
  #sequence = 0;
  #filling = false;
  #exhausted = false;
  #takesSkipped = false;
  #timer;
  #closed = false;

  constructor(settings, onChange) {
    this.settings = settings;
    this.onChange = onChange;
    this.#open();
  }

  get card() {
    return this.cards[this.place];
  }

  close() {
    this.#closed = true;
    clearTimeout(this.#timer);
  }

  async #open() {
    const { project, asked } = this.settings;
    try {
      await flush();
      if (unsaved(project).length) throw new Error("The history would lack what is not saved yet.");
      const opening = await ask(project, "opening", { item: asked });
      this.#sequence = opening.last_sequence;
      this.cards = opening.history.filter((card) => card.item !== asked);
      this.place = this.cards.length;
      if (opening.asked) this.cards.push(opening.asked);
      await this.#fill();
    } catch {
      this.#retry(() => this.#open());
    }
  }

  #retry(step) {
    this.unreachable = true;
    this.#later(step, RETRY_MS);
    this.onChange();
  }

  #later(step, delay) {
    clearTimeout(this.#timer);
    if (!this.#closed) this.#timer = setTimeout(step, delay);
  }

  async #fill() {
    if (this.#filling) return;
    this.#filling = true;
    const { project } = this.settings;
    const [doneBefore, skippedBefore] = [this.done, this.skipped];
    try {
      const upToDate = !unsaved(project).length;
      const held = this.cards.map((card) => card.item);
      const deal = await ask(project, "cards", { held, skipped: this.#takesSkipped });
      this.cards.push(...deal.cards);
      this.prelabelling = deal.prelabelling;
      this.total = deal.total;
      // The server's counts hold only if no decision was on its way.
      if (upToDate && this.done === doneBefore && this.skipped === skippedBefore) {
        this.done = deal.total - deal.waiting;
        this.skipped = deal.skipped;
      }
      this.#exhausted = !deal.cards.length && !deal.prelabelling;
      if (this.#exhausted) this.#takesSkipped = false;
      this.loaded = true;
      this.unreachable = false;
      if (this.#runsLow() && !this.#exhausted) this.#later(() => this.#fill(), deal.cards.length ? 0 : POLL_MS);
      this.onChange();
    } catch {
      this.#retry(() => this.#fill());
    } finally {
      this.#filling = false;
    }
  }

  #runsLow() {
    return this.cards.length - this.place < REFILL_BELOW;
  }

  get isFinished() {
    return !this.card && this.#exhausted;
  }

  /** Go through the skipped items again. */
  async takeSkipped() {
    await flush();
    this.cards = this.cards.filter(isSettled);
    this.place = this.cards.length;
    this.#takesSkipped = true;
    this.#exhausted = false;
    this.#fill();
  }

  move(steps) {
    this.place = Math.min(Math.max(this.place + steps, 0), this.cards.length);
    // Old cards go only once the server knows of their decisions, or it would deal them again.
    if (this.place > 2 * KEPT_BEHIND && unsaved(this.settings.project).length < KEPT_BEHIND) {
      this.place -= this.cards.splice(0, KEPT_BEHIND).length;
    }
    if (this.#runsLow() && !this.unreachable && (!this.#exhausted || !this.card)) this.#fill();
    this.onChange();
  }

  decide(action, details = {}) {
    const { card } = this;
    this.#counting(card, () => card.decisions.push(this.#send(card, action, details)));
    this.move(1);
  }

  /** Take back the latest decision, and show its item. */
  undo() {
    const latest = (card) => card.decisions.at(-1)?.sequence ?? 0;
    const card = this.cards.reduce((a, b) => (latest(b) > latest(a) ? b : a), this.cards[0]);
    if (!card?.decisions.length) return false;
    this.#counting(card, () => this.#send(card, "undo", { undoes: card.decisions.pop().uid }));
    this.place = this.cards.indexOf(card);
    return true;
  }

  #counting(card, change) {
    const tally = (sign) => {
      if (isSettled(card)) this.done += sign;
      else if (card.decisions.length) this.skipped += sign;
    };
    tally(-1);
    change();
    tally(1);
  }

  #send(card, action, details) {
    // The clock orders decisions across tabs and reloads; the counter, if the clock stands or goes back.
    this.#sequence = Math.max(Date.now() * 1000, this.#sequence + 1);
    const decision = { uid: newUid(), sequence: this.#sequence, item: card.item, action, ...details };
    post(this.settings.project, decision);
    return decision;
  }
}
