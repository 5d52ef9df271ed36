// The cases of a test that did not pass, and the evidence for a failure.
import { formatDuration } from '../../../text/duration.js';
import { renderCommand } from './command.js';
import { type Child, disclosure, element, pagedList } from './dom.js';
import { formatCount, joinFacts } from './format.js';
import type { Case, Failure, Part } from './model.js';
import { logLink } from './output.js';
import { caseText, statusWords } from './rowText.js';
import { type Search, holdsAnyTerm, markTerms } from './search.js';

/** The cases that the search finds come first. */
export function renderCases({ cases, casesLeftOut, casesMissing }: Part, search: Search): Child[] {
  const isFound = (result: Case): number => Number(holdsAnyTerm(search, caseText(result)));
  const ordered = search.terms.length > 0 ? [...cases].sort((a, b) => isFound(b) - isFound(a)) : cases;
  return [
    cases.length > 0 &&
      pagedList(ordered, 10, (result, position) => renderCase(result, position === 0, search)),
    casesLeftOut > 0 &&
      element(
        'p',
        'muted',
        `To stay small, this page leaves out ${formatCount(casesLeftOut, 'more case')}. events.jsonl has them all.`,
      ),
    casesMissing > 0 && element('p', 'flag open', `${formatCount(casesMissing, 'case')} never ran.`),
  ];
}

/** `shown` is what the reader has seen already. */
export function renderEvidence({ evidence, advice }: Failure, search: Search, shown = ''): Child[] {
  return [
    evidence !== undefined &&
      !shown.includes(evidence) &&
      element('p', 'quote evidence', ...markTerms(search, evidence)),
    advice !== undefined && element('p', 'advice', element('b', {}, 'Try: '), advice),
  ];
}

function renderCase(result: Case, open: boolean, search: Search): HTMLElement {
  const { name, outcome, seconds, explanation, message, place, execution } = result;
  const status = statusWords(outcome);
  const why = joinFacts(explanation !== status && explanation, message?.replace(/\s+/g, ' ').slice(0, 300));
  const summary = [
    element('span', `status ${outcome.tone}`, status),
    element(
      'span',
      'what',
      element('span', 'case-name', ...markTerms(search, name)),
      element('span', 'why', ...markTerms(search, ` ${why}`)),
    ),
    element('span', 'where', place, ' ', execution && logLink(execution)),
    element('span', 'time', formatDuration(seconds)),
  ];
  const body = (): HTMLElement =>
    element(
      'div',
      'detail',
      explanation !== status && element('p', 'muted', explanation),
      message !== undefined && element('p', 'quote', ...markTerms(search, message)),
      ...renderEvidence(result, search, message),
      renderCommand(result),
    );
  return disclosure('case', summary, body, open);
}
