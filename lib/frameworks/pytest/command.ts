// Tells from a command whether it is pytest, and whether a plugin can reach it.
import { basename } from 'node:path';
import { skipOptions } from '../../ctest/wrappers.js';

interface PytestCommand {
  /** The words that start pytest, such as `python3 -B -m pytest`. */
  start: readonly string[];
  args: readonly string[];
  /** Python's -I or -E, which make it ignore PYTHONPATH. */
  isolated: boolean;
}

const PYTHON = /^(python|pypy)[\d.]*t?$/;
const PYTEST = /^py\.?test(-?[\d.]+)?$/;
const PYTHON_OPTIONS = { flag: /^-([bBdEIOPqsSuv]+|[WX].+)$/, valued: /^-[WX]$/ };
/** With one of these options pytest only prints information, and runs no case. */
const RUNS_NO_CASE =
  /^(-h|--help|-V+|--version|--co|--collect-?only|--markers|--fixtures(-per-test)?|--funcargs|--setup-(only|plan)|--cache-show(=.*)?)$/;

export function parseCommand(words: readonly string[]): PytestCommand | undefined {
  const length = countStartWords(words);
  if (length === undefined) return undefined;
  const [start, args] = [words.slice(0, length), words.slice(length)];
  if (args.some((word) => RUNS_NO_CASE.test(word))) return undefined;
  return { start, args, isolated: start.some((word) => /^-(?![WX])[a-zA-Z]*[EI]/.test(word)) };
}

function countStartWords([program = '', ...rest]: readonly string[]): number | undefined {
  if (PYTEST.test(basename(program))) return 1;
  if (!PYTHON.test(basename(program))) return undefined;
  const options = skipOptions(rest, PYTHON_OPTIONS);
  const [first = '', second] = rest.slice(options);
  if (/^-[bBEIsu]*m$/.test(first)) return second === 'pytest' ? options + 3 : undefined;
  return first === '-mpytest' || PYTEST.test(basename(first)) ? options + 2 : undefined;
}
