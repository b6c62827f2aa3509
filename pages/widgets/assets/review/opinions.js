// For adjudication: everyone's ratings of an item, in a table, on the pad and slider, and as votes on the emotions.
import { toUnit } from "./draft.js";
import { element, place } from "./elements.js";

/** Ratings that coincide share a mark. */
function mark(area, points) {
  for (const old of area.querySelectorAll(".other")) old.remove();
  const numbered = points.map((point, i) => ({ point, number: i + 1 })).filter(({ point }) => !point.includes(null));
  for (const same of Map.groupBy(numbered, ({ point }) => point.join()).values()) {
    const label = same.length > 3 ? `×${same.length}` : same.map(({ number }) => number).join(",");
    area.append(place(element("i", { className: "mark other" }, label), ...same[0].point));
  }
}

export function drawOpinions(find, opinions, scales, chips) {
  const used = scales.flatMap((scale, i) => (scale.used ? [i] : []));
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, String(cell))));
  const rows = opinions.map(({ annotator, vad, emotions, flag }, i) => {
    const said = flag === null ? (emotions?.join(", ") ?? "not rated") || "no emotion" : `flagged: ${flag || "no note"}`;
    const values = used.map((dimension) => (vad?.[dimension] == null ? "–" : Number(vad[dimension].toFixed(2))));
    return row("td", [`${i + 1}. ${annotator ?? "unnamed"}`, ...values, said]);
  });
  find(".opinions table").replaceChildren(row("th", ["Annotator", ...used.map((i) => "VAD"[i]), "Emotions"]), ...rows);

  const units = opinions.map(({ vad }) => scales.map((scale, i) => (!scale.used ? 0.5 : vad?.[i] == null ? null : toUnit(scale, vad[i]))));
  mark(find(".pad"), units.map(([x, y]) => [x, y]));
  mark(find(".slider"), units.map(([, , z]) => [0.5, z]));
  for (const chip of chips) {
    const votes = opinions.filter(({ emotions }) => emotions?.includes(chip.value)).length;
    if (votes) chip.dataset.votes = votes;
    else delete chip.dataset.votes;
  }
}
