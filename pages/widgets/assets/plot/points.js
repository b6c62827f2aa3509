// Hovering and clicking items in 3D. The plot holds ids and coordinates only, and a text is asked for when it is hovered.
import { ask } from "../api.js";

const TIP_CHARACTERS = 400;
const CLICK_PIXELS = 5;

export function listenToPoints(plot, project, open) {
  const tip = plot.parentElement.querySelector(".tip");
  const texts = new Map();
  let hovered = null;
  let pressed = null;

  plot.on("plotly_hover", async ({ points: [point] }) => {
    const item = point.customdata;
    if (item === hovered) return;
    hovered = item;
    plot.classList.add("over");
    if (!texts.get(item)) texts.set(item, await ask(project, "text", { item }));
    if (item !== hovered) return;
    const text = texts.get(item) ?? "A blind item. Its text is held back until it is rated.";
    const { label, rated } = point.data.meta;
    const values = [point.x, point.y, point.z].map((value, i) => `${"VAD"[i]} ${Number(value.toFixed(2))}`);
    tip.firstChild.textContent = text.length > TIP_CHARACTERS ? `${text.slice(0, TIP_CHARACTERS)}…` : text;
    tip.lastChild.textContent = [rated ? "verdict" : "pre-label", label, ...values].join(" · ");
    tip.hidden = false;
  });
  const leave = () => {
    hovered = null;
    tip.hidden = true;
    plot.classList.remove("over");
  };
  plot.on("plotly_unhover", leave);
  plot.addEventListener("pointerleave", leave);
  plot.addEventListener("pointermove", ({ clientX, clientY }) => {
    const box = plot.getBoundingClientRect();
    const [x, y] = [clientX - box.left, clientY - box.top];
    const shift = (beyondMiddle) => (beyondMiddle ? "calc(-100% - 14px)" : "14px");
    const translate = `${shift(x > box.width / 2)} ${shift(y > box.height / 2)}`;
    Object.assign(tip.style, { left: `${x}px`, top: `${y}px`, translate });
  });
  // Plotly's own click event is unreliable in 3D.
  plot.addEventListener("pointerdown", (event) => (pressed = { x: event.clientX, y: event.clientY, item: hovered }), true);
  plot.addEventListener("pointerup", (event) => {
    const still = pressed && Math.hypot(event.clientX - pressed.x, event.clientY - pressed.y) < CLICK_PIXELS;
    const item = pressed?.item ?? hovered;
    if (still && item !== null && texts.get(item) !== null && event.button === 0) open(item);
  }, true);
}
