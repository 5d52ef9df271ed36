// Test names and output are untrusted. These functions make them inert for a terminal or a CI log.
import { jsonPieces } from './json.js';

const COLOUR_CODES = /\x1b\[[0-9;]*[mK]/g;
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]/g;

/** Multi-line text, with colour codes dropped and other control characters escaped. */
export function printableBlock(text: string): string {
  return text.replace(COLOUR_CODES, '').replace(/\r\n?/g, '\n').replace(CONTROLS, escapeCodeUnit);
}

/** A name or message on one line, escaped so that no CI system reads a log command (`::`, `##[`) in it. */
export function printableLine(text: string): string {
  if (!/[^ -9;-Z\\-~]/.test(text)) return text;
  return text
    .replace(/[\n\r\t]/g, (space) => JSON.stringify(space).slice(1, -1))
    .replace(CONTROLS, escapeCodeUnit)
    .replace(/(?<=##(vso)?)\[|(?<=^\s*):(?=:)/g, escapeCodeUnit);
}

/** JSON with control characters and CI log commands escaped. It parses to the same value. */
export function printableJson(value: object, indent = 2): string {
  return escapeJson(JSON.stringify(value, null, indent));
}

/** `printableJson` with its newline, for a value that may be too large for one string. */
export function* printableJsonPieces(value: object): Generator<string> {
  for (const piece of jsonPieces(value, 2)) yield escapeJson(piece);
  yield '\n';
}

function escapeJson(json: string): string {
  return json.replace(
    /[\x7f-\x9f\u2028-\u202e\u2066-\u2069]|(?<=##(vso)?)\[/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function escapeCodeUnit(character: string): string {
  const code = character.charCodeAt(0);
  return code < 0x100
    ? `\\x${code.toString(16).padStart(2, '0')}`
    : `\\u${code.toString(16).padStart(4, '0')}`;
}

export function truncate(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** Shortens a name by eliding the words that it shares with `neighbour`, the longest stretch first. */
export function shortenName(name: string, neighbour: string | undefined, most: number): string {
  if (name.length <= most) return name;
  if (most < 2) return '…';
  const split = (text = ''): string[] => truncate(text, 2000).split(/(?<=[\s/._,:-])/);
  const [own, theirs] = [split(name), split(neighbour)];
  const stretches: { text: string; isEqual: boolean }[] = [];
  for (const [position, word] of own.entries()) {
    // Keep the first three words, which usually name the suite and the test.
    const isEqual = position > 2 && word === theirs[position];
    const last = stretches.at(-1);
    if (last?.isEqual === isEqual) last.text += word;
    else stretches.push({ text: word, isEqual });
  }
  const join = (): string => stretches.map(({ text }) => text).join('');
  const shared = stretches.filter(({ isEqual }) => isEqual).sort((a, b) => b.text.length - a.text.length);
  for (const each of shared) {
    const excess = join().length - most;
    if (excess > 0) each.text = truncate(each.text, Math.max(1, Math.floor(each.text.length - excess)));
  }
  // Still too long: cut the middle, since the parameter values at the end tell most names apart.
  const [text, half] = [join(), Math.floor(most / 2)];
  if (text.length <= most) return text;
  return truncate(text, Math.floor(most) - half) + text.slice(-half).replace(/^[\udc00-\udfff]/, '');
}

/** The last lines of another program's output, each prefixed with `|`. */
export function quoteOutput(words: string, mostLines = 30): string {
  const lines = printableBlock(words.slice(-20_000)).trim().split('\n');
  return lines
    .slice(-mostLines)
    .map((line) => `  | ${truncate(line, 500)}`.trimEnd())
    .join('\n');
}
