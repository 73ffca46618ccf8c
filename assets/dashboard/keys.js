const MOVES = { ArrowUp: [0, -1], ArrowDown: [0, 1], ArrowLeft: [-1, 0], ArrowRight: [1, 0] };

/** Arrow keys move between the board's cards, passing over empty columns. */
export function followArrowKeys() {
  document.addEventListener("keydown", (event) => {
    const move = MOVES[event.key];
    const tile = event.target.closest(".tile");
    if (!move || !tile || event.altKey || event.metaKey || event.ctrlKey) return;
    event.preventDefault();

    const [across, down] = move;
    const columns = [...document.querySelectorAll(".column:not(.vacant)")].map((column) => [
      ...column.querySelectorAll(".tile"),
    ]);
    const index = columns.findIndex((column) => column.includes(tile));
    const tiles = columns[index + across] ?? [];
    tiles[Math.min(columns[index].indexOf(tile) + down, tiles.length - 1)]?.focus();
  });
}
