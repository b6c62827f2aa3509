// The answer that is being entered for one card.
import { ratingOf } from "./deck.js";

const DIGITS = 9;

const tidy = (value) => Number(value.toFixed(10));
export const stepCount = (scale) => Math.round((scale.high - scale.low) / scale.step) + 1;
export const stepValue = (scale, index) => tidy(scale.low + index * scale.step);
/** Whether one digit is one rating. Finer scales take typed numbers. */
export const takesDigits = (scale) => stepCount(scale) <= DIGITS;
export const toUnit = (scale, value) => (value - scale.low) / (scale.high - scale.low);
export const fromUnit = (scale, unit) => stepValue(scale, Math.round(Math.min(Math.max(unit, 0), 1) * (stepCount(scale) - 1)));

const request = (scale) => (takesDigits(scale) ? `Press 1 to ${stepCount(scale)} for the ${scale.name}.` : `Type the ${scale.name}.`);

export class Draft {
  /** Which of the dimensions in use the next digit sets. */
  cursor = 0;
  /** A number that is being typed on a fine scale. */
  typed = "";
  problem = "";
  #started = performance.now();

  constructor(card, { scales, oneEmotion }) {
    this.oneEmotion = oneEmotion;
    this.card = card;
    this.scales = scales;
    this.used = scales.flatMap((scale, dimension) => (scale.used ? [dimension] : []));
    this.rating = ratingOf(card);
    this.reset();
  }

  reset() {
    const { vad, emotions } = (this.rating?.vad && this.rating) ?? this.card.prelabel ?? this.card.proposal ?? {};
    // A value that is not in view is saved only if it is this person's own.
    this.start = { vad: this.scales.map((scale, i) => ((scale.used || this.rating) && vad ? vad[i] : null)), emotions };
    this.vad = [...this.start.vad];
    this.emotions = new Set(this.start.emotions ?? []);
    this.cursor = 0;
    this.typed = this.problem = "";
  }

  get dimension() {
    return this.used[this.cursor];
  }

  set(dimension, value) {
    if (this.scales[dimension].used) this.vad[dimension] = value;
    this.typed = this.problem = "";
  }

  toggle(emotion) {
    if (this.emotions.delete(emotion)) return;
    if (this.oneEmotion) this.emotions.clear();
    this.emotions.add(emotion);
  }

  nudge(dimension, steps) {
    if (!this.#finishNumber()) return;
    const scale = this.scales[dimension];
    const unit = this.vad[dimension] === null ? 0.5 : toUnit(scale, this.vad[dimension] + steps * scale.step);
    this.set(dimension, fromUnit(scale, unit));
  }

  type(character) {
    if (this.cursor === this.used.length) this.cursor = 0;
    const scale = this.scales[this.dimension];
    this.problem = "";
    if (!takesDigits(scale)) return void (this.typed += character.replace(",", "."));
    // A slip empties its dimension and moves on, so the digits after it stay in theirs and nothing is saved.
    const isStep = character >= "1" && character <= String(stepCount(scale));
    this.set(this.used[this.cursor++], isStep ? stepValue(scale, character - 1) : null);
    if (!isStep) this.problem = request(scale);
  }

  next() {
    if (this.#finishNumber()) this.cursor = (this.cursor % this.used.length) + 1;
  }

  erase() {
    if (this.typed) {
      this.typed = this.typed.slice(0, -1);
      this.problem = "";
    } else if (this.cursor > 0) {
      this.cursor -= 1;
      this.set(this.dimension, this.start.vad[this.dimension]);
    }
  }

  #finishNumber() {
    if (!this.typed) return true;
    const scale = this.scales[this.dimension];
    const value = Number(this.typed);
    if (fromUnit(scale, toUnit(scale, value)) === value) this.set(this.dimension, value);
    else this.problem = `The ${scale.name} runs from ${scale.low} to ${scale.high} in steps of ${scale.step}.`;
    return !this.typed;
  }

  /** The rating to send, or null with `problem` saying why there is none. */
  finish() {
    if (!this.#finishNumber()) return null;
    const missing = this.used.findIndex((dimension) => this.vad[dimension] === null);
    if (missing >= 0) {
      this.cursor = missing;
      this.problem = request(this.scales[this.dimension]);
      return null;
    }
    return { vad: this.vad, emotions: [...this.emotions], shown: this.card.prelabel, seconds: this.seconds };
  }

  get seconds() {
    return Math.round(performance.now() - this.#started) / 1000;
  }

  get isChanged() {
    const emotions = this.start.emotions ?? [];
    const sameEmotions = emotions.length === this.emotions.size && emotions.every((name) => this.emotions.has(name));
    return !sameEmotions || this.vad.some((value, i) => value !== this.start.vad[i]);
  }
}
