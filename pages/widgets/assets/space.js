// The 3D plot. It holds ids and coordinates only, and asks for a text when its point is hovered.
import { ask } from "./api.js";

const TIP_CHARACTERS = 400;
const CLICK_PIXELS = 5;

const plotly = new Promise((resolve, reject) => {
  const src = new URL("plotly.min.js", import.meta.url);
  document.head.append(Object.assign(document.createElement("script"), { src, onload: resolve, onerror: reject }));
});

function themed(figure, element) {
  const style = getComputedStyle(element);
  // WebGL lines take no transparency, so each theme has its own grey.
  const lines = style.colorScheme === "dark" ? "#3d3d50" : "#d3d3e0";
  for (const axis of ["xaxis", "yaxis", "zaxis"]) {
    Object.assign(figure.layout.scene[axis], { gridcolor: lines, zerolinecolor: lines, spikecolor: "gray" });
  }
  const font = { color: style.getPropertyValue("--st-text-color"), family: style.fontFamily, size: 12 };
  return {
    data: figure.data.map((trace) => ({ ...trace, hoverinfo: "none" })),
    layout: { ...figure.layout, font, paper_bgcolor: "rgba(0, 0, 0, 0)" },
    config: { displayModeBar: false, responsive: true, showSendToCloud: false },
  };
}

function listen(plot, project, open) {
  const tip = plot.parentElement.querySelector(".tip");
  const texts = new Map();
  let hovered = null;
  let pressed = null;

  plot.on("plotly_hover", async ({ points: [point] }) => {
    const item = point.customdata;
    if (item === hovered) return;
    hovered = item;
    plot.classList.add("over");
    if (!texts.has(item)) texts.set(item, await ask(project, "text", { item }));
    if (item !== hovered) return;
    const text = texts.get(item) ?? "A blind item. Its text is held back until it is rated.";
    const { emotion, rated } = point.data.meta;
    const values = [point.x, point.y, point.z].map((value, i) => `${"VAD"[i]} ${Number(value.toFixed(2))}`);
    tip.firstChild.textContent = text.length > TIP_CHARACTERS ? `${text.slice(0, TIP_CHARACTERS)}…` : text;
    tip.lastChild.textContent = [rated ? "verdict" : "pre-label", emotion, ...values].join(" · ");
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

export default function mount({ data, parentElement, setTriggerValue }) {
  const plot = parentElement.querySelector(".plot");
  plotly.then(async () => {
    const isNew = !plot.dataset.started;
    plot.dataset.started = "yes";
    await Plotly.react(plot, themed(JSON.parse(data.figure), plot));
    if (isNew) listen(plot, data.project, (item) => setTriggerValue("clicked", item));
  });
  // Browsers allow only a few WebGL contexts at a time.
  return () => window.Plotly?.purge(plot);
}
