
// What `logging.layers` logged, for one run at a time.
function showLayers() {
  // Viridis without its palest end: depth can be read from it, also in grey.
  const RAMP = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [214, 190, 20]];
  function colourAt(position, count) {
    const place = (position / Math.max(count - 1, 1)) * (RAMP.length - 1);
    const below = Math.min(Math.floor(place), RAMP.length - 2);
    const mixed = RAMP[below].map((level, i) => Math.round(level + (RAMP[below + 1][i] - level) * (place - below)));
    return `rgb(${mixed})`;
  }

  const select = find('#layers select');
  for (const { group, run } of study.layers) {
    const { label, runs } = study.groups[group];
    const status = runs[run].status === 'completed' ? '' : ` (${runs[run].status})`;
    add(select, 'option', { textContent: `${label}, ${runs[run].label}${status}` });
  }
  select.parentElement.hidden = study.groups.length === 1 && study.groups[0].runs.length === 1;
  select.addEventListener('change', () => choose({ layers: select.selectedIndex }));
  find('#layers').hidden = false;
  const charts = study.layers[0].figures.map(({ name, label }) => addChart(find('#layers .charts'), {
    type: 'line',
    description: label,
    describe: (point, dataset) => [`${name} ${point.y}`, timeText(point), dataset.label],
  }));

  function drawLayers() {
    select.selectedIndex = chosen.layers ?? 0;
    const { group, run, figures } = study.layers[select.selectedIndex];
    const layers = figures.at(-1).curves.map(({ layer }) => layer);
    const colourOf = (layer) => colourAt(layers.indexOf(layer), layers.length);
    find('#layers .legend').replaceChildren();
    for (const layer of layers) {
      const entry = add(find('#layers .legend'), 'span', { className: 'chip' });
      addSwatch(entry, colourOf(layer));
      entry.append(layer);
    }
    figures.forEach(({ name, label, curves }, position) => {
      const isShare = name === 'dead_units';
      const values = curves.flatMap(({ points }) => points.map(([, y]) => y));
      const datasets = curves.map(({ layer, points }) => ({
        label: layer,
        data: timePoints(study.groups[group].runs[run], points.map(([step, y]) => [step, isShare || y > 0 ? y : NaN])),
        borderColor: colourOf(layer),
        backgroundColor: colourOf(layer),
        borderWidth: 1.4,
        borderJoinStyle: 'round',
        pointRadius: ({ dataset, dataIndex }) => (points.length < 12 || isAlone(dataset.data, dataIndex) ? 2 : 0),
      }));
      const zeros = curves.filter(({ points }) => !isShare && points.some(([, y]) => y === 0)).map(({ layer }) => layer);
      const named = zeros.slice(0, 4).join(', ') + (zeros.length > 4 ? ` and ${zeros.length - 4} more` : '');
      charts[position].note.textContent = zeros.length > 0 ? `The log scale leaves out values of exactly 0, in ${named}.` : '';
      const y = isShare ? axisAround([0, 1], label, false) : axisAround(values.filter((value) => value > 0), label, true);
      draw(charts[position], datasets, { x: timeAxis(), y });
    });
  }
  renderers.push(drawLayers);
}

if (study.layers.length > 0) showLayers();
