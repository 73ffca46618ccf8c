const TIMEOUT_MS = 15_000;

/**
 * Moves the token from the address bar to this origin's storage, which no other port can read. One that the server
 * refused stays in its link, so that it does not lock the other tabs.
 */
export function adoptToken() {
  const address = new URL(location.href);
  const token = address.searchParams.get("token");
  if (token === null || document.querySelector(".locked")) return;
  localStorage.setItem("token", token);
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

export function fetchWithToken(address) {
  const hasOwnToken = new URL(address, location.href).searchParams.has("token");
  const headers = hasOwnToken ? {} : { authorization: `Bearer ${localStorage.getItem("token")}` };
  return fetch(address, { headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
}
