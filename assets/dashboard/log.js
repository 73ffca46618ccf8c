import { fetchWithToken } from "./token.js";

/** The page keeps about this many characters of a log. */
const KEPT = 1_000_000;
const SKIPPED = "[Output is left out here. `laneway logs` prints the whole file.]\n";

const positions = new WeakMap();

/** Appends what is new in the log, and follows its end unless the reader has scrolled up. */
export async function extendLog(view) {
  const from = positions.get(view) ?? 0;
  const response = await fetchWithToken(`${view.dataset.log}?from=${from}`);
  if (!response.ok) return;
  const { text, next, skipped } = await response.json();
  if (next === from || (positions.get(view) ?? 0) !== from) return;
  positions.set(view, next);

  const following = view.scrollHeight - view.scrollTop - view.clientHeight < 40;
  view.append(markHeadings(skipped ? SKIPPED + text : text));
  while (view.childNodes.length > 1 && view.textContent.length > KEPT) view.firstChild.remove();
  if (following) view.scrollTop = view.scrollHeight;
}

function markHeadings(text) {
  const slice = document.createElement("span");
  for (const [index, part] of text.split(/^(\[laneway\] == .* ==\n)/m).entries())
    slice.append(index % 2 === 0 ? part : Object.assign(document.createElement("b"), { textContent: part }));
  return slice;
}
