// Reads a Catch2 command line, and writes the filters that choose cases by their exact names.
import { basename } from 'node:path';

export interface Catch2Command {
  /** The program, and for a script its interpreter. */
  start: readonly string[];
  /** Each option with its value, under its long name. Filters have the name `filter`. */
  parts: { option: string; value: string; words: readonly string[] }[];
  /** An unknown option is followed by a word that may be either its value or a filter. */
  ambiguous: boolean;
}

const SHORT: Readonly<Record<string, string>> = {
  '-r': '--reporter',
  '-o': '--out',
  '-f': '--input-file',
  '-v': '--verbosity',
  '-d': '--durations',
};
const VALUED =
  /^(-[ornxwdDfcgpv]|--(out|reporter|name|abortx|warn|durations|min-duration|input-file|section|generator-index|path-filter|verbosity|order|rng-seed|use-colour|colour-mode|wait-for-keypress|shard-(count|index)|premature-exit-guard-file|benchmark-(samples|resamples|confidence-interval|warmup-time)))$/;
const FLAG =
  /^(-[sbeia#]+|--(success|break|nothrow|invisibles|abort|filenames-as-tags|skip-benchmarks|benchmark-no-analysis|allow-running-no-tests))$/;
const RUNS_NO_CASE = /^(-[?hlt]|--(help|list-[a-z-]+|libidentify))$/;
const CHOOSES_CASES = /^(filter|--input-file|--shard-(count|index))$/;
const INTERPRETER = /^(python[\d.]*|(ba|da)?sh)$/;

export function parseCommand(words: readonly string[]): Catch2Command {
  const start = words.slice(0, INTERPRETER.test(basename(words[0] ?? '')) ? 2 : 1);
  const command: Catch2Command = { start, parts: [], ambiguous: start[1]?.startsWith('-') ?? false };
  for (let at = start.length, word; (word = words[at]) !== undefined; at++) {
    const [, option = 'filter', attached] = /^(-[^=: ]+)(?:[=: ](.*))?$/s.exec(word) ?? [];
    const takesNext = attached === undefined && VALUED.test(option);
    const unknown = option !== 'filter' && attached === undefined && !takesNext && !FLAG.test(option);
    if (unknown && /^[^-]/.test(words[at + 1] ?? '')) command.ambiguous = true;
    const own = takesNext ? [word, words[++at] ?? ''] : [word];
    command.parts.push({ option: SHORT[option] ?? option, value: attached ?? own.at(-1) ?? '', words: own });
  }
  return command;
}

export function runsNoCase({ parts }: Catch2Command): boolean {
  return parts.some(({ option }) => RUNS_NO_CASE.test(option));
}

/** Whether the command has --abort or --abortx, which stop the program after failures. */
export function aborts({ parts }: Catch2Command): boolean {
  return parts.some(({ option }) => /^(-[sbei#]*a[sbei#]*|-x|--abortx?)$/.test(option));
}

export function optionValues({ parts }: Catch2Command, option: string): string[] {
  return parts.filter((part) => part.option === option).map(({ value }) => value);
}

export function toArguments({ start, parts }: Catch2Command): string[] {
  return [...start, ...parts.flatMap(({ words }) => words)];
}

export function without(command: Catch2Command, options: RegExp): Catch2Command {
  return { ...command, parts: command.parts.filter(({ option }) => !options.test(option)) };
}

function withOption(command: Catch2Command, option: string, value: string): Catch2Command {
  return { ...command, parts: [...command.parts, { option, value, words: [option, value] }] };
}

/** Replaces the command's own selection of cases by a file that `formatFilters` wrote. */
export function withInputFile(command: Catch2Command, file: string): Catch2Command {
  return withOption(without(command, CHOOSES_CASES), '--input-file', file);
}

/** Since 3.9 the order is random by default. A fixed seed gives the listing and every execution the same order. */
export function seededWith(command: Catch2Command, seed: number): Catch2Command {
  const hasOwn = optionValues(command, '--rng-seed').some((value) => /^\d+$/.test(value));
  return hasOwn ? command : withOption(without(command, /^--rng-seed$/), '--rng-seed', String(seed));
}

/** The one case that the command names, as in the tests that catch_discover_tests() writes. */
export function findSingleCase({ parts, ambiguous }: Catch2Command): string | undefined {
  const [only, another] = parts.filter(({ option }) => CHOOSES_CASES.test(option));
  if (ambiguous || another || only?.option !== 'filter') return undefined;
  const filter = only.value.trim();
  const [, quoted, bare] =
    /^(?:"((?:\\.|[^\\",])+)"|(?![~"]|exclude:)((?:\\.|[^\\[,])+))$/s.exec(filter) ?? [];
  const name = (quoted ?? bare)?.replace(/\\(.)/gs, '$1');
  return name?.startsWith('*') || name?.endsWith('*') ? undefined : name;
}

/**
 * The text of an --input-file for these names. Catch2 treats a star at either end of a name as a wildcard, even if it
 * is escaped, so the other cases in `all` that such a name matches are excluded by name.
 */
export function formatFilters(names: readonly string[], all: readonly string[]): string {
  const quote = (name: string): string => `"${name.replace(/[\\",[\]]/g, '\\$&')}"`;
  const lines = names.map((name) => {
    const hasWildcard = /^\*|\*$/.test(name);
    const others = hasWildcard ? all.filter((other) => matches(name, other) && !matches(other, name)) : [];
    return `${quote(name)}${others.map((other) => ` ~${quote(other)}`).join('')}\n`;
  });
  // With no filter at all, every case would run.
  return lines.join('') || '"*" ~"*"\n';
}

function matches(pattern: string, name: string): boolean {
  const [core, text] = [pattern.replace(/^\*|\*$/g, '').toLowerCase(), name.toLowerCase()];
  if (pattern.startsWith('*')) return pattern.endsWith('*') ? text.includes(core) : text.endsWith(core);
  return pattern.endsWith('*') ? text.startsWith(core) : text === core;
}
