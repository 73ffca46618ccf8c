import { showConnection, showOutage } from "./connection.js";
import { Idiomorph } from "./idiomorph.js";
import { extendLog } from "./log.js";
import { fetchWithToken } from "./token.js";

const REFRESH_MS = 1500;
/** Also the pace of a hidden tab, whose title counts the cards that need a person. */
const SLOWEST_REFRESH_MS = 15_000;
/** A page that is slow to make is asked for less often, so that watching never holds up the server. */
const REST_FACTOR = 10;
/** An answer that takes longer than this is still awaited, but the page stops saying that it is live. */
const LATE_MS = 4000;

let shown = { address: "", markup: "" };
let requests = 0;

/** The server renders every page. This fetches the current one again and again, and changes what differs. */
export async function keepLive() {
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) return;
    showConnection("Updating");
    refresh();
  });
  let rest = 0;
  for (;;) {
    await pause(rest);
    const started = performance.now();
    rest = (await refresh()) ? (performance.now() - started) * REST_FACTOR : 0;
  }
}

/** It goes in steps, so that a tab which comes into view does not wait out a hidden one's pause. */
async function pause(rest) {
  const started = performance.now();
  do await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
  while (performance.now() - started < (document.hidden ? SLOWEST_REFRESH_MS : Math.min(rest, SLOWEST_REFRESH_MS)));
}

function currentAddress() {
  return location.pathname + location.search;
}

/** Resolves to whether the page now shows its address. What is being typed stays, unless `resetsFields`. */
export async function refresh({ resetsFields = false } = {}) {
  const address = currentAddress();
  const request = ++requests;
  const reportOutage = (cause) => request === requests && showOutage(cause);
  const late = setTimeout(reportOutage, LATE_MS, "Laneway is not answering.");
  try {
    const response = await fetchWithToken(address);
    const markup = await response.text();
    if (address !== currentAddress()) return false;
    if (!response.headers.has("laneway-dashboard")) {
      reportOutage(`Something other than Laneway answered, with status ${response.status}.`);
      return false;
    }
    show(address, markup, resetsFields);
    showConnection(response.status === 401 ? "Locked" : response.status >= 500 ? "Failing" : "Live");
    await Promise.all([...document.querySelectorAll("[data-log]")].map(extendLog));
    return true;
  } catch {
    reportOutage("Laneway is not answering.");
    return false;
  } finally {
    clearTimeout(late);
  }
}

function show(address, markup, resetsFields) {
  const isSamePage = address === shown.address;
  if (isSamePage && markup === shown.markup) return;
  shown = { address, markup };
  const page = new DOMParser().parseFromString(markup, "text/html");

  function beforeAttributeUpdated(name, element) {
    // What the reader has folded or unfolded stays so, until they go to another page.
    if (name === "open") return !isSamePage;
    return name !== "value" || element !== document.activeElement || resetsFields;
  }

  document.querySelector("title").dataset.live = page.title;
  for (const id of ["sections", "main"]) {
    Idiomorph.morph(document.getElementById(id), [...page.getElementById(id).childNodes], {
      morphStyle: "innerHTML",
      callbacks: { beforeNodeMorphed: isNotStreamedLog, beforeAttributeUpdated },
    });
  }
}

function isNotStreamedLog(old, fresh) {
  return !old.dataset?.log || old.dataset.log !== fresh.dataset?.log;
}
