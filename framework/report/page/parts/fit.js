
// A table that is too wide even so, such as a matrix on a phone, is made smaller.
function fitTables() {
  const SMALLEST = 0.4;
  for (const box of document.querySelectorAll('.scroll')) {
    const table = box.firstElementChild;
    let zoom = 1;
    table.style.zoom = '';
    // Borders do not shrink, so one step may not be enough.
    while (box.scrollWidth > box.clientWidth && zoom > SMALLEST) {
      zoom = Math.max(zoom * 0.98 * box.clientWidth / box.scrollWidth, SMALLEST);
      table.style.zoom = zoom;
    }
  }
}

fitTables();
addEventListener('resize', fitTables);
addEventListener('toggle', fitTables, true);
addEventListener('change', fitTables);
matchMedia('print').addEventListener('change', fitTables);

// Paper cannot be unfolded.
let folded = [];
addEventListener('beforeprint', () => {
  folded = [...folded, ...document.querySelectorAll('section details:not([open])')];
  folded.forEach((details) => { details.open = true; });
});
addEventListener('afterprint', () => folded.splice(0).forEach((details) => { details.open = false; }));
