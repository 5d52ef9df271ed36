// Asks pytest which cases it would run.
import { SetupError } from '../../base/errors.js';
import { capture } from '../../process/capture.js';
import type { Supervisor } from '../../process/supervisor.js';
import { quoteOutput } from '../../text/printable.js';
import { cutShort } from '../framework.js';
import { type PytestListing, openEvents } from './events.js';
import { type PytestInvocation, launchWithPlugin } from './plugin.js';
import { IDENTITY } from './summary.js';

interface Collection extends PytestInvocation {
  cwd: string;
  /** What is being listed, for an error message. */
  subject: string;
  seconds: number;
}

/** Leaves no cache or report in the suite's folder. Throws a `SetupError` that quotes pytest. */
export async function collect(collection: Collection, supervisor: Supervisor): Promise<PytestListing> {
  const { cwd, subject, seconds } = collection;
  const found: { listing?: PytestListing; loaded?: boolean; errors: string[] } = { errors: [] };
  const events = openEvents(supervisor, (event) => {
    found.loaded = true;
    if (event.event === 'listing') found.listing = event;
    else if (event.event === 'error') found.errors.push(event.message);
  });
  const options = { events: events.path, lists: true, noReport: true };
  const more = ['--collect-only', '-qq', '-o', `cache_dir=${supervisor.makeScratch('pytest-cache')}`];
  const { command = [], variables } = launchWithPlugin(collection, options, supervisor, more);
  const [file = '', ...args] = command;
  const env = { ...collection.env, ...variables, PYTHONDONTWRITEBYTECODE: '1' };
  const bounds = { seconds, bytes: 256 * 1024 * 1024 };
  const result = await capture(supervisor, { file, args, env, cwd }, bounds).finally(() => events.close());

  const { listing, errors } = found;
  const succeeded = result.failure === undefined || result.exitCode === IDENTITY.skipCode;
  if (listing && succeeded && errors.length === 0) return listing;
  const heading = `cannot list the cases of ${subject}: pytest`;
  if (errors.length > 0) {
    const words = errors.slice(0, 3).map((error) => quoteOutput(error, Infinity));
    const count = errors.length === 1 ? 'an error' : `${errors.length} errors`;
    throw new SetupError(`${heading} had ${count} while collecting them:\n${words.join('\n')}`);
  }
  if (succeeded && found.loaded) throw cutShort(subject);
  throw new SetupError(
    succeeded
      ? `${heading} did not load our plugin from PYTHONPATH`
      : `${heading} ${result.failureWithOutput}`,
  );
}

export interface GroupedCase {
  name: string;
  /** Cases with the same group share set-up. */
  group: string;
}

const remembered = new Map<string, readonly GroupedCase[]>();

/** The key omits the program, because ctest turns its name into a path. */
const commandKey = (cwd: string, words: readonly string[]): string =>
  JSON.stringify([cwd, ...words.slice(1)]);

/** Caches the cases of a command that was generated from a collection, so that listing it need not start Python. */
export function rememberCases(cwd: string, words: readonly string[], cases: readonly GroupedCase[]): void {
  remembered.set(commandKey(cwd, words), cases);
}

export async function listCases(
  collection: Collection,
  supervisor: Supervisor,
): Promise<readonly GroupedCase[]> {
  const known = remembered.get(commandKey(collection.cwd, collection.words));
  if (known) return known;
  const { names, groups } = await collect(collection, supervisor);
  return names.map((name, index) => ({ name, group: groups[index] ?? name }));
}
