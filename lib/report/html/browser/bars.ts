// The bars of one record's lanes. A lane is a few SVG paths and not an element per test, which keeps it quick.
import { groupBy } from '../../../base/collections.js';
import type { PageRecord } from '../data.js';
import { element, setPercentages, svgElement } from './dom.js';
import { describeLane, isRetired } from './format.js';
import { type TimelineRow, makeInspectable } from './inspector.js';
import type { TimelineLane } from './lanes.js';

/** A bar that covers this fraction of the axis has room for its name. */
const NAMED_FRACTION = 0.07;
const MOST_NAMED_ROWS = 8;
/** Later layers are drawn over earlier ones. */
const LAYERS = ['idle', 'good', 'good odd', 'doubt', 'open', 'bad'];

/** `span` is the length of the axis, in seconds. */
export function renderLanes(record: PageRecord, lanes: readonly TimelineLane[], span: number): HTMLElement {
  const rows: TimelineRow[] = [];
  const nodes = lanes.map((lane) => {
    const track = renderTrack(record, lane, span);
    const height = 1 / lane.rows.length;
    rows.push(...lane.rows.map((executions, index) => ({ track, executions, top: index * height, height })));
    const busy = Math.min(100, Math.round((100 * lane.busySeconds) / (record.seconds || 1)));
    return element(
      'div',
      'lane',
      element('span', 'gpu', describeLane(record, lane.number)),
      track,
      isRetired(record, lane.number)
        ? element('span', 'busy flag bad', 'retired')
        : element('span', 'busy', `${busy}% busy`),
    );
  });
  const node = element('div', 'lanes', ...nodes);
  if (rows.length === 0) node.append(element('p', 'muted', 'No test started.'));
  else makeInspectable(node, record.label, rows, span);
  return node;
}

function renderTrack(record: PageRecord, { rows }: TimelineLane, span: number): HTMLElement {
  const bars = rows.flatMap((row, top) =>
    row.map((execution, position) => {
      const { tone } = execution.outcome;
      // Two shades tell neighbours apart where a gap would be too thin to see.
      return { execution, top, layer: tone === 'good' && position % 2 === 1 ? 'good odd' : tone };
    }),
  );
  const picture = svgElement('svg', {
    viewBox: `0 0 ${span} ${rows.length}`,
    preserveAspectRatio: 'none',
    'aria-hidden': 'true',
  });
  const layers = groupBy(bars, ({ layer }) => layer);
  for (const layer of LAYERS) {
    const outlines = layers
      .get(layer)
      ?.map(({ execution: { start, end }, top }) => `M${start} ${top}H${end}v1H${start}z`);
    if (outlines) picture.append(svgElement('path', { class: layer, d: outlines.join('') }));
  }
  const names = bars
    .filter(
      ({ execution: { start, end } }) =>
        rows.length <= MOST_NAMED_ROWS && end - start >= span * NAMED_FRACTION,
    )
    .map(({ execution: { test, start, end, outcome }, top }) =>
      setPercentages(element('span', `bar-name ${outcome.tone}`, test.name), {
        left: start / span,
        width: (end - start) / span,
        top: top / rows.length,
      }),
    );
  const extent = setPercentages(element('span', 'extent'), { width: record.seconds / span });
  const track = element('div', 'track', extent, picture, ...names);
  track.style.setProperty('--rows', String(Math.min(rows.length, MOST_NAMED_ROWS)));
  return track;
}
