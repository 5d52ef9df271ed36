// What a test printed, and the way to all of it.
import { element } from './dom.js';
import type { Execution } from './model.js';
import { NO_SEARCH, type Search, markTerms } from './search.js';

const ALARMING = /\b(?:error|failed|failure|fatal|fault|abort(?:ed)?|assertion)\b/i;
const CUTS = {
  shortened: 'To stay small, this page has only the last lines. The log has the rest.',
  dropped: 'To stay small, this page leaves this output out. It is in the log.',
};

/** It opens at a match of the search, or else at the line that shows a cause, or else at its end. */
export function renderOutput({ output, cut, test }: Execution, search: Search): HTMLElement {
  const note = cut && element('p', 'cut muted', CUTS[cut]);
  if (output === undefined) return element('div', {}, note);
  const text = element('pre');
  // Each case has its evidence beside it already.
  const evidence = test.parts.flatMap((part) => part.evidence ?? []).find((line) => output.includes(line));
  let telling: HTMLElement | undefined;
  for (const line of output.trimEnd().split(/(?<=\n)/)) {
    const pieces = markTerms(search.inOutput ? search : NO_SEARCH, line);
    const isEvidence = evidence !== undefined && line.includes(evidence);
    const span = element('span', isEvidence || ALARMING.test(line) ? 'alarm' : '', ...pieces);
    if (isEvidence) telling ??= span;
    text.append(span);
  }
  const attributes = { class: 'output', tabindex: 0, role: 'group', 'aria-label': 'Output' };
  const box = element('div', attributes, text);
  const match = text.querySelector('.match') ?? telling;
  // Only the box scrolls: the page must stay where it is while the reader types.
  if (match)
    requestAnimationFrame(() => {
      box.scrollTop +=
        match.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 2;
    });
  return element('div', {}, note, box);
}

export function logLink({ record, log }: Execution): HTMLElement {
  const steps = `${record.folder}/${log}`.split('/').filter((step) => step !== '');
  // Encoded, no step can pass for a scheme or a host. A lone surrogate cannot be encoded.
  const href = steps.map((step) => encodeURIComponent(step.replace(/\p{Cs}/gu, '\ufffd'))).join('/');
  return element('a', { href, target: '_blank', rel: 'noreferrer', title: 'The whole output' }, 'log');
}
