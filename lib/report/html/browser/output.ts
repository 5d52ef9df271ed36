// Shows a test's output, and links to its full log.
import { printableBlock } from '../../../text/printable.js';
import { type DomChild, element } from './dom.js';
import type { ShownExecution } from './model.js';
import { NO_SEARCH, type SearchQuery, markTerms } from './search.js';

const ALARMING = /\b(?:error|failed|failure|fatal|fault|abort(?:ed)?|assertion)\b/i;
const CUTS = {
  shortened: 'To stay small, this page has only the last lines. The log has the rest.',
  dropped: 'To stay small, this page leaves this output out. It is in the log.',
};

export function renderOutput({ output, cut, part }: ShownExecution, search: SearchQuery): DomChild[] {
  const box = output && renderLines('output', printableBlock(output), part?.details?.evidence, search);
  return [cut && element('p', 'cut muted', CUTS[cut]), box];
}

/** A box of output, scrolled to the first search match, else to the line that shows the cause, else to its end. */
export function renderLines(
  kind: 'output' | 'quote',
  lines: string,
  evidence: string | undefined,
  search: SearchQuery,
): HTMLElement {
  const text = element('pre');
  let evidenceLine: HTMLElement | undefined;
  for (const line of lines.trimEnd().split(/(?<=\n)/)) {
    const pieces = markTerms(search.inOutput ? search : NO_SEARCH, line);
    const isEvidence = evidence !== undefined && line.includes(evidence);
    const span = element('span', isEvidence || ALARMING.test(line) ? 'alarm' : '', ...pieces);
    if (isEvidence) evidenceLine ??= span;
    text.append(span);
  }
  const attributes = { class: kind, tabindex: 0, role: 'group', 'aria-label': 'Output' };
  const box = element('div', attributes, text);
  const match = text.querySelector('.match') ?? evidenceLine;
  // Only the box scrolls: the page must stay where it is while the reader types.
  if (match)
    requestAnimationFrame(() => {
      box.scrollTop +=
        match.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 4;
    });
  return box;
}

export function logLink({ record, log }: ShownExecution): HTMLElement {
  return fileLink(`${record.folder}/${log}`, 'log');
}

/** `path` is relative to the page's folder. */
export function fileLink(path: string, label: string): HTMLElement {
  const segments = path.split('/').filter((segment) => segment !== '');
  // Encoding keeps a path segment from being read as a scheme or host. A lone surrogate cannot be encoded.
  const href = segments.map((segment) => encodeURIComponent(segment.replace(/\p{Cs}/gu, '\ufffd'))).join('/');
  return element('a', { href, target: '_blank', rel: 'noreferrer' }, label);
}
