import { button, element } from './dom.js';

/** The command that reproduces a result, with a button that copies it. */
export function renderCommand(command: string): HTMLElement {
  // Words are kept whole, because a line that breaks after `--` reads as another command.
  const code = element('code');
  for (const word of command.split(/( )/)) code.append(word === ' ' ? word : element('span', {}, word));
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(command);
      control.textContent = 'Copied';
    } catch {
      // A page that is served over plain HTTP has no clipboard.
      getSelection()?.selectAllChildren(code);
      control.textContent = 'Press Ctrl+C';
    }
    setTimeout(() => (control.textContent = 'Copy'), 3000);
  };
  const attributes = { title: 'Copy the command that runs this test again', 'aria-live': 'polite' };
  const control = button(attributes, () => void copy(), 'Copy');
  return element('div', 'command', code, control);
}
