// What the card says about an item or an empty deck, on the screen and to a screen reader.

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function badge(card) {
  const last = card.decisions.at(-1);
  if (card.opinions) return !last ? "" : last.vad ? "You settled this" : "You settled this as unusable";
  if (last?.action === "flag") return last.note ? `You flagged this: ${last.note}` : "You flagged this";
  if (last?.action === "rate") return "You rated this";
  const empty = card.blind ? "Blind item: no pre-label, so that the model cannot sway you" : "No pre-label: give your own rating";
  return [last && "You skipped this", !card.prelabel && empty].filter(Boolean).join(". ");
}

export function emptyMessage(deck) {
  if (deck.unreachable) return ["The server is not answering", "Your decisions are kept in this browser, and are sent when it is back."];
  if (deck.paused) return ["Your work is paused", "The lead has set your ratings aside, so you get no more items."];
  if (!deck.isFinished) return deck.prelabelling ? ["Pre-labelling", "The next items will be here in a moment."] : ["Loading", ""];
  const left = deck.total - deck.done;
  if (deck.settings.mode === "adjudicate") {
    if (left > 0) return ["You have reached the end", `${counted(left, "item")} left to settle.`];
    return ["Nothing to settle", "Flagged items come here, and so do those whose ratings lie far apart once all are in."];
  }
  if (deck.settings.source === "selection") return ["You have reached the end of the selection", "Go back to Explore, or to the queue."];
  if (deck.skipped) return ["You have reached the end", `You skipped ${counted(deck.skipped, "item")}.`];
  if (left > 0) return ["Nothing for you right now", `Others have the remaining ${counted(left, "item")}. What they leave undone comes here.`];
  return ["Every item is done", deck.settings.isLead ? "Export the dataset, see it in 3D, or add more texts." : "Thank you. You can still change your ratings."];
}

function spokenAnswer(vad, emotions, scales) {
  const values = scales.flatMap((scale, i) => (scale.used ? [`${scale.name} ${vad[i] ?? "empty"}`] : []));
  return `${values.join(", ")}. ${[...emotions].join(", ") || "No emotion"}.`;
}

export function spokenCard(card, scales) {
  const opinions = (card.opinions ?? []).map(({ annotator, vad, emotions, flag }) =>
    `${annotator ?? "Unnamed"}: ${vad ? spokenAnswer(vad, emotions ?? [], scales) : `flagged. ${flag}`}`);
  return [card.speaker, card.text, ...opinions, badge(card) || (card.prelabel && "Pre-label:")].filter(Boolean).join(" ");
}

export function spokenDraft(draft, chosen) {
  if (chosen) return `${chosen}. Enter turns it ${draft.emotions.has(chosen) ? "off" : "on"}.`;
  return draft.typed || spokenAnswer(draft.vad, draft.emotions, draft.scales);
}
