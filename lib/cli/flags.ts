// Checked access to the parsed command line. Every error names the flag.
import { UsageError } from '../base/errors.js';
import type { Sourced } from '../base/inputs.js';
import { limits } from '../base/limits.js';
import { parseDuration } from '../text/duration.js';
import { suggestNearest } from '../text/phrases.js';

export class Flags {
  /** `sources` has the file and line of each value that came from `--config`. */
  constructor(
    private readonly values: Readonly<Record<string, unknown>>,
    readonly sources: ReadonlyMap<string, string> = new Map(),
  ) {}

  /** How an error message names the flag. */
  source(name: string): string {
    return this.sources.get(name) ?? `--${name}`;
  }

  /** Every value of a repeatable flag or a positional argument. The name `--` gives the arguments after `--`. */
  texts(name: string): string[] {
    return [this.values[name] ?? []].flat().map((value: unknown) => {
      if (typeof value !== 'string' || value.trim() === '') {
        throw new UsageError(
          `${name === '--' ? 'an argument after --' : this.source(name)} needs a value that is not blank`,
        );
      }
      return value;
    });
  }

  /** If a flag is given twice, the last value wins. */
  text(name: string): string | undefined {
    return this.texts(name).at(-1);
  }

  sourced(name: string): Sourced<string> | undefined {
    const value = this.text(name);
    return value === undefined ? undefined : { value, source: this.source(name) };
  }

  switch(name: string): boolean {
    return this.givenSwitch(name) ?? false;
  }

  /** False for `--no-NAME`, and undefined if neither form is there. */
  givenSwitch(name: string): boolean | undefined {
    return typeof this.values[name] === 'boolean' ? this.values[name] : undefined;
  }

  choice<T extends string>(name: string, choices: readonly T[]): T | undefined {
    const text = this.text(name);
    const chosen = choices.find((choice) => choice === text?.trim().toLowerCase());
    if (text === undefined || chosen) return chosen;
    throw new UsageError(
      `${this.source(name)}: expected one of ${choices.join(', ')}, got "${text}".${suggestNearest(text, choices)}`,
    );
  }

  /** The output format, from `--format` or its shorthand `--json`. */
  format<T extends string>(choices: readonly T[]): T | 'text' | 'json' {
    const format = this.choice('format', choices);
    if (!this.switch('json')) return format ?? 'text';
    if (format !== 'text' && format !== 'markdown') return format ?? 'json';
    throw new UsageError(`--json contradicts --format ${format}. Leave out one of them.`);
  }

  whole(name: string, least: number, most?: number): number | undefined {
    const given = this.sourced(name);
    return given && parseWhole(given, least, most);
  }

  /** In seconds. */
  duration(name: string): number | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    const seconds = parseDuration(text) ?? 0;
    if (seconds >= 0.001 && seconds <= limits.durationSeconds) return seconds;
    const most = limits.durationSeconds / 3600;
    throw new UsageError(
      `${this.source(name)}: expected a duration such as 90, 90s, 45m or 2h, above 0 and up to ${most}h, got "${text}"`,
    );
  }
}

export function parseWhole(
  { value, source }: Sourced<string>,
  least: number,
  most = Number.MAX_SAFE_INTEGER,
): number {
  const number = /^\d+$/.test(value.trim()) ? Number(value) : NaN;
  if (number >= least && number <= most) return number;
  const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
  throw new UsageError(`${source}: expected a whole number ${range}, got "${value}"`);
}
