import { quote } from 'shlex';

const UNSAFE_TO_PASTE = /[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]|##(vso)?\[/;

/**
 * A one-line command that is safe to paste. An argument with control characters or a CI log command is written as
 * `$'…'`, which bash and zsh read.
 */
export function shellCommand(words: readonly string[]): string {
  return words.map((word) => (UNSAFE_TO_PASTE.test(word) ? escapeBytes(word) : quote(word))).join(' ');
}

function escapeBytes(word: string): string {
  const escaped = word.replace(/[^\x20-\x7e]|['\\#!]/gu, (character) =>
    [...Buffer.from(character)].map((byte) => `\\x${byte.toString(16).padStart(2, '0')}`).join(''),
  );
  return `$'${escaped}'`;
}

/** A flag and its value as arguments. A value that starts with a dash must be joined to its flag. */
export function flagWords(flag: string, value: string | number | undefined): string[] {
  if (value === undefined) return [];
  return String(value).startsWith('-') ? [`${flag}=${value}`] : [flag, String(value)];
}
