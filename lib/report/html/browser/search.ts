// The words of a search: finding them in a text, and marking them there.
import { escapeRegex } from '../../../text/regex.js';
import { type DomChild, element } from './dom.js';

export interface SearchQuery {
  /** One for each word or quoted phrase. A test or case has to match them all. */
  terms: RegExp[];
  inOutput: boolean;
}

export const NO_SEARCH: SearchQuery = { terms: [], inOutput: false };

/** An unclosed quote runs to the end, so that the results stay stable while a phrase is being typed. */
export function parseSearch(words: string, inOutput: boolean): SearchQuery {
  const terms = [...words.matchAll(/"([^"]*)"?|\S+/g)]
    .map(([word, phrase]) => phrase ?? word)
    .filter(Boolean)
    .map((term) => new RegExp(escapeRegex(term), 'i'));
  return { terms, inOutput };
}

export function holdsAnyTerm({ terms }: SearchQuery, text: string | undefined): boolean {
  return text !== undefined && terms.some((term) => term.test(text));
}

export function markedSpan(search: SearchQuery, className: string, text: string): HTMLElement {
  return element('span', className, ...markTerms(search, text));
}

export function markTerms({ terms }: SearchQuery, text: string): DomChild[] {
  if (terms.length === 0) return [text];
  const pieces = text.split(new RegExp(`(${terms.map(({ source }) => source).join('|')})`, 'i'));
  return pieces.map((piece, position) => (position % 2 === 1 ? element('mark', 'match', piece) : piece));
}
