const MOVES = { ArrowUp: [0, -1], ArrowDown: [0, 1], ArrowLeft: [-1, 0], ArrowRight: [1, 0] };
const LISTS = ".waiting-list, .tiles, .column:not(.vacant)";
const CARDS = ".tile, .waiting-list h3 a";

export function followKeys() {
  document.addEventListener("keydown", (event) => {
    if (event.altKey || event.metaKey || event.ctrlKey) return;
    if (event.key === "/" && !event.target.matches("input")) focusSearch(event);
    else if (event.key in MOVES && event.target.matches(CARDS)) moveFocus(event);
  });
}

function focusSearch(event) {
  const search = document.getElementById("search");
  if (!search) return;
  event.preventDefault();
  search.focus();
  search.select();
}

/** Arrow keys move between the board's cards, passing over empty columns. */
function moveFocus(event) {
  event.preventDefault();
  const [across, down] = MOVES[event.key];
  const lists = [...document.querySelectorAll(LISTS)].map((list) => [...list.querySelectorAll(CARDS)]);
  const index = lists.findIndex((cards) => cards.includes(event.target));
  const position = lists[index].indexOf(event.target);
  if (lists.length === 1) return lists[0][position + across + down]?.focus();
  const cards = lists[index + across] ?? [];
  cards[Math.min(position + down, cards.length - 1)]?.focus();
}
