// The verdict's badge, the words for outcomes, and the columns of a list's line.
import type { PageData, PageOutcome, Tone } from '../data.js';
import { type DomChild, element } from './dom.js';

const VERDICT_TONES: Record<PageData['verdict'], Tone> = { passed: 'good', failed: 'bad', unproven: 'open' };

export function statusWords({ name, words }: PageOutcome): string {
  if (name === 'expected-failure') return 'known failure';
  return name === 'missing' ? 'no result' : words;
}

/** The columns that all lists share. */
export function renderColumns(
  outcome: PageOutcome,
  what: DomChild[],
  where: DomChild[] = [],
  time = '',
): DomChild[] {
  return [
    element('span', `status ${outcome.tone}`, statusWords(outcome)),
    element('span', 'what', ...what),
    element('span', 'where', ...where),
    element('span', 'time', time),
  ];
}

export function verdictBadge(verdict: PageData['verdict']): HTMLElement {
  return element('span', `verdict ${VERDICT_TONES[verdict]}`, verdict.toUpperCase());
}
