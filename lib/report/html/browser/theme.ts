import { button } from './dom.js';

const STORAGE_KEY = 'rocm-ctest-theme';

/** The page follows the system's colour scheme until this is pressed. The browser remembers the choice. */
export function renderThemeSwitch(): HTMLElement {
  const system = matchMedia('(prefers-color-scheme: dark)');
  let chosen = withStorage((storage) => storage.getItem(STORAGE_KEY));
  const isDark = (): boolean => (chosen ? chosen === 'dark' : system.matches);
  const apply = (): void => {
    document.documentElement.dataset.theme = isDark() ? 'dark' : 'light';
    node.textContent = isDark() ? 'Light' : 'Dark';
    node.setAttribute('aria-label', `${node.textContent} theme`);
  };
  const node = button('', () => {
    const theme = isDark() ? 'light' : 'dark';
    chosen = theme;
    withStorage((storage) => storage.setItem(STORAGE_KEY, theme));
    apply();
  });
  system.addEventListener('change', apply);
  apply();
  return node;
}

/** A sandboxed frame throws on any use of storage. The page works without it. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}
