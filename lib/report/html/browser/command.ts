import { button, checkbox, element } from './dom.js';
import type { Failure } from './model.js';

/** The command that reproduces a result, with a button that copies it and a switch that holds it to the same GPU. */
export function renderCommand({ command: plain, place = '', pin }: Failure): HTMLElement | undefined {
  if (plain === undefined) return undefined;
  let command = plain;
  const code = element('code');
  const show = (isPinned: boolean): void => {
    command = isPinned && pin !== undefined ? `${pin} ${plain}` : plain;
    // Words are kept whole, because a line that breaks after `--` reads as another command.
    code.replaceChildren(
      ...command.split(/( )/).map((word) => (word === ' ' ? word : element('span', {}, word))),
    );
  };
  show(false);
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
  const attributes = { title: 'Copy the command that runs this again', 'aria-live': 'polite' };
  const control = button(attributes, () => void copy(), 'Copy');
  return element('div', 'command', code, pin !== undefined && checkbox(`On ${place}`, show)[0], control);
}
