const TONES = { Live: "done", Updating: "backlog", Locked: "blocked", Failing: "blocked", Offline: "blocked" };

let answeredAt = new Date();

/** The badge at the top. Where GitHub does not answer the server, the page says so, and is live only in part. */
export function showConnection(state) {
  if (state !== "Updating") {
    answeredAt = new Date();
    setText("outage", "");
    document.title = document.querySelector("title").dataset.live;
  }
  if (state === "Live" && document.getElementById("behind")) showBadge("Behind GitHub", "waiting");
  else showBadge(state, TONES[state]);
}

export function showOutage(cause) {
  const isToday = answeredAt.toDateString() === new Date().toDateString();
  const time = isToday ? answeredAt.toLocaleTimeString() : answeredAt.toLocaleString();
  setText("outage", `${cause} This page has not been updated since ${time}, and keeps trying.`);
  showBadge("Offline", TONES.Offline);
  document.title = "Offline · Laneway";
}

function showBadge(text, tone) {
  setText("connection", text).className = `badge tone-${tone}`;
}

/** A screen reader announces each change, so the same text is not set again. */
function setText(id, text) {
  const element = document.getElementById(id);
  if (element.textContent !== text) element.textContent = text;
  return element;
}
