// A block for each cause, and below them what did not make the run red.
import { count } from '../../../text/phrases.js';
import { printableLine } from '../../../text/printable.js';
import { locateExecution, renderCases } from './cases.js';
import { renderDetails } from './details.js';
import { type DomChild, disclosure, element, pagedList, section } from './dom.js';
import { joinFacts } from './format.js';
import { renderColumns } from './labels.js';
import type { ShownCause, ShownReport, ShownTest } from './model.js';
import { logLink } from './output.js';
import { renderTestRow } from './testRow.js';

/** With more causes, only the first is open: the headlines of the others would be screens away. */
const MOST_OPEN = 3;

export function renderCauses({ causes, causesLeftOut }: ShownReport): HTMLElement | undefined {
  const red = causes.filter(({ isRed }) => isRed);
  if (red.length === 0) return undefined;
  const rest = causesLeftOut > 0 && `the failures of the last ${causesLeftOut} are only in the lists below`;
  const aside = element('span', 'muted', joinFacts(count(red.length + causesLeftOut, 'cause'), rest));
  const list = pagedList(red, 20, (cause, at) => renderCause(cause, at === 0 || red.length <= MOST_OPEN));
  return section('failures', 'Failures', aside, list);
}

/** The "To look at" section: interrupted tests, suspicious, flaky and known failures, and skip reasons. */
export function renderOthers({ causes, skips, tests }: ShownReport): HTMLElement | undefined {
  const tolerated = causes.filter(({ isRed }) => !isRed);
  const renderSkip = (text: string): HTMLElement =>
    element('div', 'skip line', element('span', 'status idle', 'skipped'), element('span', 'what', text));
  const lists = [
    renderTests(tests.filter(({ parts }) => parts.some(({ outcome }) => outcome.name === 'interrupted'))),
    ...tolerated.flatMap(renderMembers),
    skips.length > 0 && pagedList(skips, 10, renderSkip),
  ];
  const amounts = joinFacts(...tolerated.map(({ amount, outcome }) => `${amount} ${outcome.words}`));
  if (!lists.some(Boolean)) return undefined;
  return section('others', 'To look at', element('span', 'muted', amounts), ...lists);
}

function renderCause(cause: ShownCause, open: boolean): HTMLElement {
  const { outcome, amount, summary, traits, example, cases, tests } = cause;
  const name = example && element('span', 'name', printableLine(example.name ?? example.execution.test.name));
  const isSingle = cases + tests.length === 1;
  const shared = isSingle ? [name] : traits.map((trait) => element('span', 'trait', trait));
  const body = (): DomChild[] => {
    if (!example) return renderMembers(cause);
    const { execution, details } = example;
    const sentence = !summary.startsWith(details.sentence) && details.sentence;
    const where = joinFacts(sentence, locateExecution(execution), details.place);
    const facts = element('span', 'muted', where, ' ');
    return [
      element('p', 'example', ...(isSingle ? [] : ['Such as ', name, ' ']), facts, logLink(execution)),
      ...renderDetails(details),
      isSingle ? renderTests(tests) : disclosure('members', [`All ${amount}`], () => renderMembers(cause)),
    ];
  };
  const head = renderColumns(outcome, [element('b', {}, `${amount}: ${summary}`), ...shared]);
  return disclosure('cause', head, body, open);
}

function renderMembers(cause: ShownCause): DomChild[] {
  return [cause.cases > 0 && renderCases((result) => result.cause === cause), renderTests(cause.tests)];
}

function renderTests(tests: readonly ShownTest[]): DomChild {
  return tests.length > 0 && pagedList(tests, 10, (test) => renderTestRow(test));
}
