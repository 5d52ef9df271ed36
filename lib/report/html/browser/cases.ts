// Lists of cases: a line for each, which expands to the details of its failure.
import { formatCaseTime } from '../../../text/duration.js';
import { count } from '../../../text/phrases.js';
import { printableLine } from '../../../text/printable.js';
import { withCases } from './load.js';
import { renderDetails } from './details.js';
import { type DomChild, disclosure, element, pagedList } from './dom.js';
import { joinFacts } from './format.js';
import { renderColumns, statusWords } from './labels.js';
import type { ShownCase, ShownExecution } from './model.js';
import { logLink } from './output.js';
import { NO_SEARCH, markedSpan } from './search.js';

export function renderCases(isWanted: (result: ShownCase) => boolean): HTMLElement | false {
  return withCases((all) => listCases(all.filter(isWanted)));
}

/** Each case as it ended in this execution, whatever other attempts made of it. The failures come first. */
export function renderCasesIn(execution: ShownExecution): HTMLElement | false {
  return withCases((all, repeats) => {
    const repeated = repeats.filter((result) => result.execution === execution);
    const names = new Set(repeated.map(({ name }) => name));
    const found = repeated.concat(
      all.filter((result) => result.execution === execution && !names.has(result.name)),
    );
    const failed = found.filter(
      ({ outcome }) => outcome.tone === 'bad' || outcome.name === 'expected-failure',
    );
    const lacking = (execution.failedCases ?? 0) - failed.length;
    const note = `To stay small, this page leaves ${count(lacking, 'failed case')} to the log.`;
    return element(
      'div',
      {},
      listCases(found.sort((a, b) => a.rank - b.rank)),
      lacking > 0 && element('p', 'cut muted', note),
    );
  });
}

function listCases(found: readonly ShownCase[]): HTMLElement | false {
  return found.length > 0 && pagedList(found, 10, (result) => renderCase(result));
}

export function renderCase(result: ShownCase, open = false, search = NO_SEARCH): HTMLElement {
  const { name, outcome, seconds, execution, details } = result;
  const why = explainCase(result);
  const what = [
    markedSpan(search, 'case-name', printableLine(name)),
    why !== statusWords(outcome) && markedSpan(search, 'why', ` ${why}`),
  ];
  const line = renderColumns(
    outcome,
    what,
    [locateExecution(execution), ' ', logLink(execution)],
    formatCaseTime(seconds),
  );
  if (outcome.name === 'passed' || outcome.name === 'skipped') return element('div', 'case line', ...line);
  const body = (): DomChild[] =>
    details ? renderDetails(details, search) : ['To stay small, this page leaves its message to the log.'];
  return disclosure('case', line, body, open);
}

export function explainCase({ details, cause }: ShownCase): string {
  // A tolerated cause groups all cases of an outcome, and its summary describes only its example.
  return details?.sentence ?? (cause?.isRed ? cause.summary : '');
}

/** Names the execution's test and shard. */
export function locateExecution({ test, part }: ShownExecution): string {
  return joinFacts(test.origin, test.name, test.suite.totalShards > 1 && part && `shard ${part.shard}`);
}
