/** Moves the token from the address bar to this origin's storage, which no other port can read. */
export function adoptToken() {
  const address = new URL(location.href);
  const token = address.searchParams.get("token");
  if (token === null) return;
  localStorage.setItem("token", token);
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

export function fetchWithToken(address) {
  return fetch(address, { headers: { authorization: `Bearer ${localStorage.getItem("token")}` } });
}
