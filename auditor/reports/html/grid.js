// A grid of tiles is one stop for the Tab key. The arrow keys move within it.

/** Returns a function to call after each change of filter. */
function manageGrid(grid) {
  const tiles = [...grid.querySelectorAll("a")];
  let current = tiles[0];
  const makeCurrent = (tile) => {
    current.tabIndex = -1;
    current = tile;
    current.tabIndex = 0;
  };
  const rows = [...grid.children];
  for (const tile of tiles) tile.tabIndex = -1;
  makeCurrent(current);
  grid.addEventListener("focusin", (event) => makeCurrent(event.target));
  grid.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const at = tiles.indexOf(current);
    const matching = (some) => some.filter((tile) => !tile.classList.contains("dimmed"));
    const before = () => matching(tiles.slice(0, at)).reverse();
    const after = () => matching(tiles.slice(at + 1));
    const move = {
      ArrowLeft: () => before()[0],
      ArrowRight: () => after()[0],
      ArrowUp: () => nearestInNextRow(current, before()),
      ArrowDown: () => nearestInNextRow(current, after()),
      Home: () => before().at(-1),
      End: () => after().at(-1),
    }[event.key];
    if (!move) return;
    event.preventDefault();
    move()?.focus();
  });
  return () => {
    const firstMatch = (within) => within.querySelector("a:not(.dimmed)");
    for (const row of rows) row.hidden = !firstMatch(row);
    grid.parentElement.hidden = rows.every((row) => row.hidden);
    if (current.classList.contains("dimmed")) makeCurrent(firstMatch(grid) ?? current);
  };
}

function nearestInNextRow(from, candidates) {
  const top = (tile) => tile.getBoundingClientRect().top;
  const left = (tile) => tile.getBoundingClientRect().left;
  const distance = (tile) => Math.abs(left(tile) - left(from));
  let best;
  for (const tile of candidates) {
    if (top(tile) === top(from)) continue;
    if (best && top(tile) !== top(best)) break;
    if (!best || distance(tile) < distance(best)) best = tile;
  }
  return best;
}
