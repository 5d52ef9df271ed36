// Asks a Catch2 program of version 2 or 3 which cases it would run.
import { SetupError } from '../../base/errors.js';
import type { Captured } from '../../process/capture.js';
import { cutShort } from '../framework.js';
import { type Catch2Command, without, toArguments } from './command.js';
import { nameFinder, squash } from './report.js';
import { descendants, findElement } from './xml.js';

export interface ListedCase {
  name: string;
  /** Tagged [!mayfail] or [!shouldfail]. */
  mayFail: boolean;
}

const MAY_FAIL = /\[!(may|should)fail\]/i;
const LISTING_OF_VERSION_2 =
  /^(?:All available|Matching) test cases:\n((?: {2}.*\n)*)\d+ (?:matching )?test case/m;

/** The test's own reporters are left out, so that their files stay as they are. */
export async function listCases(
  command: Catch2Command,
  subject: string,
  run: (words: readonly string[]) => Promise<Captured>,
): Promise<{ cases: ListedCase[]; version: 2 | 3 }> {
  const words = toArguments(without(command, /^--(reporter|out|verbosity|premature-exit-guard-file)$/));
  // Version 3 answers in XML. Version 2 ignores the reporter, and exits with the number of cases.
  const answer = await run([...words, '--list-tests', '--reporter', 'xml']);
  const xml = findElement(answer.stdout, 'MatchingTests');
  if (xml) {
    const cases = descendants(xml, /^TestCase$/).map((element) => ({
      name: descendants(element, /^Name$/)[0]?.text ?? '',
      mayFail: MAY_FAIL.test(descendants(element, /^Tags$/)[0]?.text ?? ''),
    }));
    return { cases, version: 3 };
  }

  const text = LISTING_OF_VERSION_2.exec(answer.stdout.replace(/\x1b\[[\d;]*m/g, ''))?.[1];
  if (text === undefined)
    throw new SetupError(
      `cannot list the cases of ${subject}: --list-tests gave no list of Catch2's, and ${answer.failureWithOutput}`,
    );
  // A name is indented by two spaces, the rest of a wrapped name by four, and tags by six.
  const entries = [...text.matchAll(/^ {2}(\S.*(?:\n {4}\S.*)*)((?:\n {6}.*)*)/gm)];
  // --list-test-names-only does not wrap names, but cannot be told from other output, so it only unwraps these.
  const whole = entries.some(([, name]) => name?.includes('\n'))
    ? await run([...words, '--list-test-names-only'])
    : undefined;
  const lines = whole?.stdout.split('\n').map((line) => line.replace(/^"(#.*)"$/, '$1')) ?? [];
  const known = new Set(lines.map(squash));
  if (entries.some(([, name = '']) => name.includes('\n') && !known.has(squash(name))))
    throw cutShort(subject);
  const find = nameFinder(lines);
  const cases = entries.map(([, name = '', tags = '']) => ({
    name: name.includes('\n') ? find(name.replace(/\n */g, ' ')) : name,
    mayFail: MAY_FAIL.test(tags.replace(/\s/g, '')),
  }));
  return { cases, version: 2 };
}
