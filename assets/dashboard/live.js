import { Idiomorph } from "./idiomorph.js";
import { extendLog } from "./log.js";
import { adoptToken, fetchWithToken } from "./token.js";

const REFRESH_MS = 1500;
const SLOWEST_REFRESH_MS = 15_000;
/** A page that is slow to make is asked for less often, so that watching never holds up the server. */
const REST_FACTOR = 10;

let shown = { address: "", markup: "" };

/** The server renders every page. This fetches the current one again and again, and changes what differs. */
export async function keepLive() {
  adoptToken();
  document.addEventListener("click", followLink);
  addEventListener("popstate", refresh);
  for (;;) {
    const started = performance.now();
    if (!document.hidden || shown.markup === "") await refresh();
    const pause = Math.max(REFRESH_MS, (performance.now() - started) * REST_FACTOR);
    await new Promise((resolve) => setTimeout(resolve, Math.min(pause, SLOWEST_REFRESH_MS)));
  }
}

function currentAddress() {
  return location.pathname + location.search;
}

/** A plain navigation would carry no token. */
async function followLink(event) {
  const link = event.target.closest("a[href^='/']");
  if (!link || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  const samePage = link.pathname === location.pathname;
  history.pushState(null, "", link.href);
  await refresh();
  if (samePage) return;
  document.getElementById("main").focus({ preventScroll: true });
  scrollTo(0, 0);
}

async function refresh() {
  const address = currentAddress();
  try {
    const response = await fetchWithToken(address);
    const markup = await response.text();
    if (address !== currentAddress()) return;
    show(address, markup);
    setConnection(response.status === 401 ? "Locked" : "Live");
    await Promise.all([...document.querySelectorAll("[data-log]")].map(extendLog));
  } catch {
    setConnection("Offline");
  }
}

function show(address, markup) {
  if (address === shown.address && markup === shown.markup) return;
  const page = new DOMParser().parseFromString(markup, "text/html");
  const callbacks = { beforeNodeMorphed: isNotStreamedLog };
  // What the reader has folded or unfolded stays so, until they go to another page.
  if (address === shown.address) callbacks.beforeAttributeUpdated = (name) => name !== "open";
  shown = { address, markup };
  document.title = page.title;
  for (const id of ["sections", "main"]) {
    Idiomorph.morph(document.getElementById(id), [...page.getElementById(id).childNodes], {
      morphStyle: "innerHTML",
      callbacks,
    });
  }
}

function isNotStreamedLog(old, fresh) {
  return !old.dataset?.log || old.dataset.log !== fresh.dataset?.log;
}

function setConnection(state) {
  const indicator = document.getElementById("connection");
  if (indicator.textContent === state) return;
  indicator.textContent = state;
  indicator.className = `badge tone-${state === "Live" ? "done" : "blocked"}`;
}
