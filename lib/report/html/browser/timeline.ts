// When each shard and lane ran what, how evenly the work was spread, and which tests took longest.
import { greatest, sum } from '../../../base/collections.js';
import { formatDuration } from '../../../text/duration.js';
import type { PageRecord } from '../data.js';
import { button, checkbox, element, setPercentages, section } from './dom.js';
import type { Show } from './filter.js';
import { describeLane, isRetired, joinFacts } from './format.js';
import { verdictBadge } from './labels.js';
import { tooltip } from './inspector.js';
import { type TimelineLane, buildLanes } from './lanes.js';
import { type ShownReport, type ShownSuite, type ShownTest, listExecutions } from './model.js';
import { openTest } from './testRow.js';
import { renderLanes } from './bars.js';

/** With more lanes than this, the timeline starts compact, so that the shards can be compared at a glance. */
const MOST_ROOMY_LANES = 40;
/** A tick beyond this fraction of the axis would have no room for its label. */
const LAST_TICK_FRACTION = 0.94;
const TICK_SECONDS = [
  0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600,
];

export function renderTimeline({ suites, tests }: ShownReport, show: Show): HTMLElement | undefined {
  if (tests.length === 0) return undefined;
  const charts = suites.map((suite, position) =>
    renderChart(suite, suites.length > 1, (shard) =>
      show({ scope: `${position + 1}/${shard}`, order: 'slowest' }),
    ),
  );
  const [label, compact] = checkbox('Compact', (on) => node.classList.toggle('compact', on));
  const node = section('timeline', 'Timeline', label, ...charts, renderSlowest(tests), tooltip);
  compact.checked = node.querySelectorAll('.lane').length > MOST_ROOMY_LANES;
  node.classList.toggle('compact', compact.checked);
  return node;
}

function renderChart(suite: ShownSuite, titled: boolean, showShard: (shard: number) => void): HTMLElement {
  const lanes = buildLanes(suite);
  let span = 0.01;
  for (const { seconds } of suite.records) span = Math.max(span, seconds);

  const current = suite.records.filter(({ role }) => role === 'current');
  const slowest = current.length > 1 ? greatest(current, ({ seconds }) => seconds) : undefined;
  const rows = suite.records.map((record) => {
    const canFilter = record.role !== 'rerun' && current.length + suite.missingShards.length > 1;
    const title = { class: 'link', title: 'List the tests of this shard, the slowest first' };
    const label = canFilter
      ? button(title, () => showShard(record.shard), record.label)
      : element('b', {}, record.label);
    const node = renderRecord(record, label, renderLanes(record, lanes.get(record) ?? [], span));
    node.classList.toggle('slowest', record === slowest);
    return { order: record.role === 'rerun' ? suite.totalShards + 1 : record.shard, node };
  });
  for (const [first, last] of consecutiveRanges(suite.missingShards)) {
    const label = element('b', {}, first === last ? `Shard ${first}` : `Shards ${first}–${last}`);
    const gap = element('div', 'gap open', 'missing: no record');
    rows.push({ order: first, node: element('div', 'record', element('div', 'about', label), gap) });
  }
  const balance = describeBalance(current, lanes);
  return element(
    'div',
    'card chart',
    titled && element('h3', {}, verdictBadge(suite.verdict), ' ', suite.title),
    balance !== undefined && element('p', 'balance', balance),
    renderAxis(span),
    ...rows.sort((a, b) => a.order - b.order).map(({ node }) => node),
  );
}

function renderRecord(record: PageRecord, label: HTMLElement, lanes: HTMLElement): HTMLElement {
  const { role, state, host, seconds, retiredGpus } = record;
  const flag = joinFacts(
    state !== 'finished' && state,
    role === 'superseded' && role,
    retiredGpus.length > 0 && `GPU ${retiredGpus.join(', ')} retired`,
  );
  const about = element(
    'div',
    'about',
    label,
    element('span', 'took', formatDuration(seconds)),
    flag !== '' && element('span', `flag ${role === 'superseded' ? 'idle' : 'open'}`, flag),
    element('span', { class: 'host muted', title: host }, host),
  );
  return element('div', `record ${role}`, about, lanes);
}

/** Compares the finished shards or, if there is only one shard, its GPUs. */
function describeBalance(
  current: readonly PageRecord[],
  lanes: Map<PageRecord, TimelineLane[]>,
): string | undefined {
  const [only] = current.length === 1 ? current : [];
  const loads = only
    ? (lanes.get(only) ?? [])
        .filter(({ number }) => number > 0 && !isRetired(only, number))
        .map(({ number, busySeconds }) => ({ name: describeLane(only, number), seconds: busySeconds }))
    : current
        .filter(({ state }) => state === 'finished')
        .map(({ shard, seconds }) => ({ name: `Shard ${shard}`, seconds }));
  const most = greatest(loads, ({ seconds }) => seconds);
  const mean = sum(loads, ({ seconds }) => seconds) / loads.length;
  if (!most || loads.length < 2 || mean === 0) return undefined;
  const kind = only ? 'lanes' : `${loads.length < current.length ? 'finished ' : ''}shards`;
  return (
    `${most.name} took longest: ${formatDuration(most.seconds)}, which is ${(most.seconds / mean).toFixed(2)}× ` +
    `the mean of the ${loads.length} ${kind} (${formatDuration(mean)}).`
  );
}

function renderAxis(span: number): HTMLElement {
  const step = TICK_SECONDS.find((seconds) => seconds >= span / 6) ?? Math.ceil(span / 6 / 3600) * 3600;
  const ticks = Array.from({ length: Math.floor((span * LAST_TICK_FRACTION) / step) + 1 }, (_, index) =>
    setPercentages(element('span', {}, formatDuration(index * step)), { left: (index * step) / span }),
  );
  const axis = element('div', 'lane', element('span', 'gpu'), element('div', 'axis', ...ticks));
  return element('div', { class: 'record scale', 'aria-hidden': 'true' }, element('div'), axis);
}

function renderSlowest(tests: readonly ShownTest[]): HTMLElement | undefined {
  const slowest = tests
    .filter(({ seconds }) => seconds > 0)
    .sort((a, b) => b.seconds - a.seconds)
    .slice(0, 10);
  const [first] = slowest;
  if (!first || slowest.length < 2) return undefined;
  const items = slowest.map((test) => {
    const { seconds, name, origin, outcome, parts, fixture } = test;
    const bar = setPercentages(element('span', outcome.tone), { width: seconds / first.seconds });
    const runs = listExecutions(test).length;
    const kind = runs === parts.length && !fixture ? 'slices' : 'runs';
    const note = joinFacts(origin, runs > 1 && `${runs} ${kind} together`);
    const line = button(
      '',
      () => openTest(test),
      element('span', 'time', formatDuration(seconds)),
      element('span', 'meter', bar),
      element('span', 'what', element('span', 'name', name), element('span', 'why', ` ${note}`)),
    );
    return element('li', {}, line);
  });
  return element('div', 'card longest', element('h3', {}, 'Slowest tests'), element('ol', {}, ...items));
}

/** `[2, 3, 4, 7]` gives `[2, 4]` and `[7, 7]`. */
function consecutiveRanges(numbers: readonly number[]): [number, number][] {
  const ranges: [number, number][] = [];
  for (const number of numbers) {
    const range = ranges.at(-1);
    if (range?.[1] === number - 1) range[1] = number;
    else ranges.push([number, number]);
  }
  return ranges;
}
