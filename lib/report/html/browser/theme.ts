import { button } from './dom.js';

/** The page follows the system's colour scheme until this is pressed. */
export function renderThemeSwitch(): HTMLElement {
  const system = matchMedia('(prefers-color-scheme: dark)');
  let chosen: boolean | undefined;
  const apply = (): void => {
    const isDark = chosen ?? system.matches;
    document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
    node.textContent = isDark ? 'Light' : 'Dark';
    node.setAttribute('aria-label', `${node.textContent} theme`);
  };
  const node = button('', () => {
    chosen = !(chosen ?? system.matches);
    apply();
  });
  system.addEventListener('change', apply);
  apply();
  return node;
}
