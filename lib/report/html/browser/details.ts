// The evidence for one failure, and the commands that run it again.
import type { PageDetails } from '../data.js';
import { type DomChild, button, element } from './dom.js';
import { renderLines } from './output.js';
import { NO_SEARCH } from './search.js';

export function renderDetails(details: PageDetails, search = NO_SEARCH): DomChild[] {
  const { excerpt, evidence, advice } = details;
  return [
    excerpt !== '' && renderLines('quote', excerpt, evidence, search),
    advice !== '' && element('p', 'advice', element('b', {}, 'Try: '), advice),
    renderCommands(details),
  ];
}

/** One command at a time, with a button that copies it. */
function renderCommands(details: PageDetails): HTMLElement {
  const code = element('code');
  const tabs = details.commands.map(([label, command]) => {
    const show = (): void => {
      for (const other of tabs) other.setAttribute('aria-pressed', String(other === tab));
      // Words are kept whole, because a line that breaks after `--` reads as another command.
      const words = command.split(/( )/).map((word) => (word === ' ' ? word : element('span', {}, word)));
      code.replaceChildren(...words);
    };
    const tab = button('tab', show, label);
    return tab;
  });
  tabs[0]?.click();
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      control.textContent = 'Copied';
    } catch {
      // A page that is served over plain HTTP has no clipboard.
      getSelection()?.selectAllChildren(code);
      control.textContent = 'Press Ctrl+C';
    }
    setTimeout(() => (control.textContent = 'Copy'), 3000);
  };
  const control = button({ class: 'copy', 'aria-live': 'polite' }, () => void copy(), 'Copy');
  return element('div', 'command', ...tabs, control, code);
}
