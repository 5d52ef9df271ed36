/** ctest has its own words for some signals, and calls the others by their names. */
const SIGNALS: readonly (readonly [RegExp, string])[] = [
  [/^seg/i, 'SIGSEGV'],
  [/abort/i, 'SIGABRT'],
  [/^illegal/i, 'SIGILL'],
  [/^numerical|^floating/i, 'SIGFPE'],
  [/^bus error/i, 'SIGBUS'],
  [/interrupt/i, 'SIGINT'],
  [/^(subprocess|child) killed/i, 'SIGKILL'],
  [/^(subprocess|child) terminated/i, 'SIGTERM'],
];

export function signalNamed(words: string): string | undefined {
  return /\bSIG[A-Z\d]+\b/.exec(words)?.[0] ?? SIGNALS.find(([pattern]) => pattern.test(words))?.[1];
}
