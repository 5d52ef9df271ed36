// What a test printed, and the way to all of it.
import { printableBlock } from '../../../text/printable.js';
import { element } from './dom.js';
import type { Execution } from './model.js';

const ALARMING = /\b(?:error|failed|failure|fatal|fault|abort(?:ed)?|assertion)\b/i;
const CUTS = {
  shortened: 'To stay small, this page has only the last lines. The log has the rest.',
  dropped: 'To stay small, this page leaves this output out. It is in the log.',
};

export function renderOutput({ output, cut }: Execution): HTMLElement {
  const note = cut && element('p', 'cut muted', CUTS[cut]);
  if (output === undefined) return element('div', {}, note);
  const text = element('pre');
  for (const line of printableBlock(output)
    .trimEnd()
    .split(/(?<=\n)/))
    text.append(ALARMING.test(line) ? element('mark', {}, line) : line);
  text.normalize();
  const attributes = { class: 'output', tabindex: 0, role: 'group', 'aria-label': 'Output' };
  return element('div', {}, note, element('div', attributes, text));
}

export function logLink({ record, log }: Execution): HTMLElement {
  const steps = `${record.folder}/${log}`.split('/').filter((step) => step !== '');
  // Encoded, no step can pass for a scheme or a host. A lone surrogate cannot be encoded.
  const href = steps.map((step) => encodeURIComponent(step.replace(/\p{Cs}/gu, '\ufffd'))).join('/');
  return element('a', { href, target: '_blank', rel: 'noreferrer', title: 'The whole output' }, 'log');
}
