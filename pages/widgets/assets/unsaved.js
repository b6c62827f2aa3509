// On every page: goes on sending decisions, and says so while some cannot be sent.
import { describe, flush, outbox } from "./outbox.js";

export default function mount({ data, parentElement }) {
  const line = parentElement.querySelector("div") ?? parentElement.appendChild(document.createElement("div"));
  line.style.color = "var(--st-red-text-color)";
  const show = () => {
    const { trouble, text } = describe(data.project);
    line.textContent = trouble ? text : "";
  };
  line.stop?.();
  line.stop = () => outbox.removeEventListener("change", show);
  outbox.addEventListener("change", show);
  flush();
  return line.stop;
}
