const TONES = { Live: "done", Updating: "backlog" };

let answeredAt = new Date();

/** The badge at the top. A page that is fresh may itself say that the server is stuck or behind. */
export function showConnection(state) {
  if (state !== "Updating") {
    answeredAt = new Date();
    setText("outage", "");
    document.title = document.querySelector("title").dataset.live;
  }
  const trouble = state === "Live" && document.querySelector("[data-status]")?.dataset.status;
  showBadge(trouble || state);
}

export function showOutage(cause) {
  const isToday = answeredAt.toDateString() === new Date().toDateString();
  const time = isToday ? answeredAt.toLocaleTimeString() : answeredAt.toLocaleString();
  setText("outage", `${cause} This page has not been updated since ${time}, and keeps trying.`);
  showBadge("Offline");
  document.title = "Offline · Laneway";
}

function showBadge(text) {
  setText("connection", text).className = `badge tone-${TONES[text] ?? "blocked"}`;
}

/** A screen reader announces each change, so the same text is not set again. */
function setText(id, text) {
  const element = document.getElementById(id);
  if (element.textContent !== text) element.textContent = text;
  return element;
}
