import { refresh } from "./live.js";

const TYPING_PAUSE_MS = 200;

/** A plain navigation would carry no token, so links, the search form and Back all change the address and refresh. */
export function handleNavigation() {
  history.scrollRestoration = "manual";
  document.addEventListener("click", followLink);
  document.addEventListener("scrollend", () => rememberPlace());
  addEventListener("popstate", returnToPlace);

  let typing;
  document.addEventListener("input", ({ target }) => {
    clearTimeout(typing);
    typing = setTimeout(search, target.type === "search" ? TYPING_PAUSE_MS : 0, target.form);
  });
  document.addEventListener("submit", (event) => {
    event.preventDefault();
    search(event.target);
  });
  return returnToPlace();
}

async function followLink(event) {
  const link = event.target.closest("a[href^='/']");
  if (!link || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  const keepsPlace = link.pathname === location.pathname && !link.matches(".pager a, .more");
  rememberPlace(link);
  history.pushState(null, "", link.href);
  if (!(await refresh({ resetsFields: true })) || keepsPlace) return;
  document.getElementById("main").focus({ preventScroll: true });
  scrollTo(0, 0);
}

function search(form) {
  if (!form?.isConnected) return;
  const address = new URL(form.action);
  address.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value.trim() !== ""));
  if (address.href === location.href) return;
  // Back undoes a whole search, and not each letter of it.
  const isTyping = document.activeElement.type === "search";
  history[isTyping && history.state?.isTyping ? "replaceState" : "pushState"]({ isTyping }, "", address);
  refresh();
}

function rememberPlace(element = document.activeElement) {
  const href = element.getAttribute("href");
  const focus = element.id ? `#${CSS.escape(element.id)}` : href && `a[href="${CSS.escape(href)}"]`;
  history.replaceState({ place: { scroll: scrollY, focus } }, "");
}

async function returnToPlace() {
  const place = history.state?.place;
  if (!(await refresh({ resetsFields: true })) || !place) return;
  if (place.focus) document.querySelector(place.focus)?.focus({ preventScroll: true });
  scrollTo(0, place.scroll);
}
