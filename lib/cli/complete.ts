// Shell completion: answers `rocm-ctest --complete`, which the scripts in commands/completion.ts call.
import { unique } from '../base/collections.js';
import { ExpectedError } from '../base/errors.js';
import type { Environment, Log } from '../base/inputs.js';
import { locateComponents } from '../discover/components.js';
import { Profiles } from '../discover/profile/profiles.js';
import { ALL_TIERS, DEFAULT_TIER, knownTiers } from '../plan/tiers.js';
import { buildRequest } from '../suite/request.js';
import { COMMANDS, acceptedFlags, commandName } from './commandList.js';
import type { Flag, Suggestions } from './spec.js';

const ignore = (): void => undefined;
const SILENT: Log = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** The values typed so far for a flag. */
type GivenValues = (flag: string) => string[];

/**
 * `typed` are the words after the program's name, of which the last is being completed. The first line of the
 * answer is `files`, `folders` or `words`. After `words`, each line is a candidate.
 */
export function complete(typed: readonly string[], env: Environment): string[] {
  const words = splitAtEquals(typed);
  const current = words.pop() ?? '';
  if (words.includes('--')) return ['files'];
  const named = COMMANDS.find((spec) => commandName(spec) === words[0]);
  const spec = named ?? COMMANDS[0];
  const flags = Object.entries(acceptedFlags(spec));
  const flagAt = (at: number): [string, Flag] | undefined =>
    flags.find(([name, { alias = [] }]) =>
      [name, alias].flat().some((own) => own === /^--?(.+)/.exec(words[at] ?? '')?.[1]),
    );
  const given: GivenValues = (name) => words.filter((_, at) => flagAt(at - 1)?.[0] === name);

  const previous = flagAt(words.length - 1)?.[1];
  let suggestions: Suggestions;
  if (previous?.type === 'string') suggestions = previous.suggest ?? [];
  else if (current.startsWith('-')) {
    const shown = flags.filter(([, { hidden }]) => !hidden);
    suggestions = [
      ...shown.map(([name, { onByDefault }]) => `--${onByDefault ? 'no-' : ''}${name}`),
      '--help',
    ];
  } else suggestions = spec.positional?.suggest ?? 'folders';

  if (suggestions === 'files' || suggestions === 'folders') return [suggestions];
  const commands = words.length === 0 && !current.startsWith('-') ? COMMANDS.map(commandName) : [];
  const candidates = typeof suggestions === 'string' ? lookUp(suggestions, given, env) : suggestions;
  const fitting = [...commands, ...candidates].filter(
    (word) => word.startsWith(current) && !/\p{Cc}/u.test(word),
  );
  return ['words', ...unique(fitting)];
}

/** For `--flag=value`, bash passes three words and zsh one. Both then complete only the value. */
function splitAtEquals(words: readonly string[]): string[] {
  return words.flatMap((word, at) => {
    if (word === '=') return at === words.length - 1 ? [''] : [];
    return /^(--[^=]+)=(.*)$/s.exec(word)?.slice(1) ?? [word];
  });
}

function lookUp(kind: 'components' | 'tiers', given: GivenValues, env: Environment): string[] {
  const profiles = unlessExpectedError(() => new Profiles(given('profiles'))) ?? new Profiles([]);
  if (kind === 'tiers') return [...knownTiers(profiles.all()), ALL_TIERS];
  // Installed payloads are components too, even without a profile.
  const installed = unlessExpectedError(() => {
    const request = buildRequest({ prefix: given('rocm-path').at(-1) }, env);
    return locateComponents({ ...request, components: [], tier: DEFAULT_TIER }, profiles, env, SILENT)
      .components;
  });
  return [...profiles.names(), ...(installed ?? []).map(({ name }) => name)].sort();
}

/** Completion must not print errors into a half-typed line. */
function unlessExpectedError<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof ExpectedError) return undefined;
    throw error;
  }
}
