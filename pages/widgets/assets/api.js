const TIMEOUT_MS = 40_000;
let leaving = false;

/** Decisions that are not saved yet stay in the browser until their annotator is back. */
export function leaveIfSignedOut({ status }) {
  // Several requests fail at once, and each new navigation would abort the one before it.
  if (status !== 401 || leaving) return;
  leaving = true;
  location.assign("/sign-in");
}

/** Ask one of a project's routes. A failure has the HTTP `status`, if the server answered at all. */
export async function ask(project, route, body) {
  const response = await fetch(`/api/projects/${project}/${route}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  leaveIfSignedOut(response);
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response.json();
}
