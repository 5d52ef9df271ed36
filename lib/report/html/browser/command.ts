import { button, element } from './dom.js';

/** The command that reproduces a result, with a button that copies it. */
export function renderCommand(command: string): HTMLElement {
  const code = element('code', {}, command);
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
