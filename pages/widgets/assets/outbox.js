// Decisions wait in localStorage until the server has committed them. Each has its own key, so that
// two tabs never overwrite each other, and its own id, so that sending it twice does no harm.
import { ask } from "./api.js";

const PREFIX = "affectory:decision:";
const RETRY_MS = 1000;
const DECISIONS_A_REQUEST = 200;

// For when the browser's storage is full or switched off.
const inMemory = new Map();
// Projects that this server lacks. Their decisions stay: another data folder may be served here later.
const missing = new Set();
let sending = null;

export const outbox = Object.assign(new EventTarget(), { user: null, versions: {}, offline: false, refusal: null });

/** Those of whoever is signed in. People may take turns at one browser. */
function entries() {
  const stored = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  const parsed = stored.map((key) => JSON.parse(localStorage.getItem(key))).filter(Boolean);
  const own = [...parsed, ...inMemory.values()].filter((entry) => entry.user === outbox.user);
  return own.sort((a, b) => a.decision.sequence - b.decision.sequence);
}

export function unsaved(project) {
  return entries().flatMap((entry) => (entry.project === project ? [entry.decision] : []));
}

export function post(project, decision) {
  const entry = { project, user: outbox.user, decision };
  try {
    localStorage.setItem(PREFIX + decision.uid, JSON.stringify(entry));
  } catch {
    inMemory.set(decision.uid, entry);
  }
  flush();
}

/** Send what is waiting. Resolves when all is saved, or when the server cannot be reached. */
export function flush() {
  sending ??= sendAll().finally(() => (sending = null));
  return sending;
}

async function sendAll() {
  // The card draws its next item first.
  await new Promise((resolve) => setTimeout(resolve));
  for (let waiting; (waiting = entries().filter((entry) => !missing.has(entry.project))).length; ) {
    const { project, user } = waiting[0];
    const own = waiting.filter((entry) => entry.project === project);
    const decisions = own.slice(0, DECISIONS_A_REQUEST).map((entry) => entry.decision);
    try {
      const { refused, version } = await ask(project, "decisions", { decisions, user });
      for (const { uid } of decisions) {
        localStorage.removeItem(PREFIX + uid);
        inMemory.delete(uid);
      }
      outbox.versions[project] = version;
      outbox.offline = false;
      outbox.refusal = Object.values(refused)[0] ?? outbox.refusal;
    } catch (error) {
      if (error.status === 404) missing.add(project);
      else if (error.status === 409) location.reload();
      if (error.status !== 404) outbox.offline = true;
    }
    outbox.dispatchEvent(new Event("change"));
    if (outbox.offline) return void setTimeout(flush, RETRY_MS);
  }
  outbox.offline = false;
  outbox.dispatchEvent(new Event("change"));
}

export function describe(project) {
  const count = unsaved(project).length;
  if (outbox.refusal) return { trouble: true, count, text: `A decision was refused. ${outbox.refusal}` };
  if (!count) return { trouble: false, count, text: "All saved" };
  const reason = missing.has(project) ? ": the project is gone, or you have left it" : outbox.offline ? ": waiting for the server" : "";
  return { trouble: Boolean(reason), count, text: `${count} not saved yet${reason}` };
}

addEventListener("beforeunload", (event) => inMemory.size && event.preventDefault());
