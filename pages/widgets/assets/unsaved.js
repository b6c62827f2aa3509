// On every page: goes on sending decisions, and says so while some cannot be sent.
import { leaveIfSignedOut } from "./api.js";
import { describe, flush, outbox } from "./outbox.js";

const SESSION_CHECK_MS = 15_000;

setInterval(() => fetch("/api/session").then(leaveIfSignedOut, () => {}), SESSION_CHECK_MS);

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
  outbox.user = data.user;
  flush();
  return line.stop;
}
