// The cards behind, in view and ahead, and the decisions made about them. Knows nothing of the page.
import { ask } from "../api.js";
import { flush, outbox, post, unsaved } from "../outbox.js";

const REFILL_BELOW = 2 / 3;
const RECOUNT_MS = 20_000;
const LOOK_AGAIN_MS = 10_000;
const KEPT_AHEAD = 3;
const KEPT_BEHIND = 500;
const POLL_MS = 250;
const RETRY_MS = 1000;

const newUid = () => Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join("-");

export const ratingOf = (card) => card.decisions.findLast((decision) => ["rate", "adjudicate"].includes(decision.action));
const isSettled = (card) => card.decisions.some((decision) => decision.action !== "skip");

export class Deck {
  cards = [];
  place = 0;
  loaded = false;
  unreachable = false;
  prelabelling = false;
  paused = false;
  total = 0;
  done = 0;
  skipped = 0;
  #sequence = 0;
  #mostAhead = 1;
  #reservedMs = Infinity;
  #activeAt = Date.now();
  #countedAt = 0;
  #changes = 0;
  #version = null;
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

  get #ahead() {
    return this.cards.length - this.place;
  }

  #ask(route, body = {}) {
    return ask(this.settings.project, `${this.settings.source}/${route}`, body);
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
      const opening = await this.#ask("opening", { item: asked });
      this.#reservedMs = opening.reserved_seconds * 1000;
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
    try {
      const [held, ahead] = [this.cards.map((card) => card.item), this.#ahead];
      const deal = await this.#ask("cards", { held, ahead, skipped: this.#takesSkipped });
      if (!this.card) this.#activeAt = Date.now();
      if (ahead <= KEPT_AHEAD) this.#version = deal.version;
      this.cards.push(...deal.cards);
      [this.prelabelling, this.paused, this.#mostAhead] = [deal.prelabelling, deal.paused, deal.most_ahead];
      this.#exhausted = !deal.cards.length && !deal.prelabelling && ahead < deal.most_ahead;
      if (this.#exhausted) this.#takesSkipped = false;
      this.unreachable = false;
      if (this.card) this.onChange();
      if (this.isFinished || Date.now() - this.#countedAt > RECOUNT_MS) await this.#count();
      // What others leave undone comes back.
      if (this.isFinished) this.#later(() => this.#fill(), LOOK_AGAIN_MS);
      else if (this.#runsLow() && !this.#exhausted) this.#later(() => this.#fill(), deal.prelabelling ? POLL_MS : 0);
      this.onChange();
    } catch {
      this.#retry(() => this.#fill());
    } finally {
      this.#filling = false;
    }
  }

  /** Between these, the deck counts by itself. The server's counts hold only if no decision was on its way. */
  async #count() {
    await flush();
    const changes = this.#changes;
    const { total, done, skipped } = await this.#ask("standing");
    // The first count is all that there is to count on from, so it must not miss a decision.
    if (!this.loaded && changes !== this.#changes) return this.#count();
    if (this.loaded && (changes !== this.#changes || unsaved(this.settings.project).length)) return;
    Object.assign(this, { total, done, skipped, loaded: true });
    this.#countedAt = Date.now();
  }

  #runsLow() {
    return this.#ahead < this.#mostAhead * REFILL_BELOW;
  }

  get isFinished() {
    return !this.card && this.#exhausted;
  }

  /** In adjudication a skip is not stored, so what is left has been skipped. */
  get canGoBackToSkipped() {
    return this.settings.mode === "adjudicate" ? this.done < this.total : this.settings.source === "review" && this.skipped > 0;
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
    if (this.card) this.card.seen = true;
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
    // After a break, the cards ahead may have gone to someone else. A little early, as the server renews by the minute.
    if (Date.now() - this.#activeAt > 0.9 * this.#reservedMs) this.#dropAhead(0);
    // The model has learnt something. A few cards stay, so that there is no wait.
    const version = outbox.versions[this.settings.project];
    if (version && this.#version && version !== this.#version && !this.#filling && !this.#takesSkipped) {
      delete outbox.versions[this.settings.project];
      this.#dropAhead(KEPT_AHEAD);
    }
    this.#activeAt = Date.now();
    this.move(1);
  }

  /** They are dealt afresh. One that has been in view keeps its pre-label. */
  #dropAhead(kept) {
    this.cards = this.cards.filter((own, place) => place <= this.place + kept || own.decisions.length || (kept && own.seen));
    this.#exhausted = false;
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
    this.#changes += 1;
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
