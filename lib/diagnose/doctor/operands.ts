// The files that an interpreter or a launcher is told to run.
import { basename, delimiter, resolve } from 'node:path';
import { isFile } from '../../base/files.js';
import { type Syntax, findOperands, skipOptions } from '../../ctest/wrappers.js';
import type { ResolvedCommand } from '../../preflight/resolvedCommand.js';

export interface Operand {
  what: 'script' | 'program' | 'test file';
  path: string;
}

// Options after which no script follows, such as a shell's -c, are left out on purpose.
const SHELL: Syntax = {
  flag: /^([-+][aefhluvxBCE]+|--(login|noprofile|norc|posix|verbose))$/,
  valued: /^[-+][aefhluvxBCE]*[oO]$/,
};
const PYTHON: Syntax = { flag: /^-([bdiqsuvxBEIOPRS]+|[WX].+)$/, valued: /^-[WX]$/ };
const PERL: Syntax = { flag: /^-([twTWX]+|[IM].+)$/, valued: /^-I$/ };
const MPI: Syntax = {
  flag: /^--?(oversubscribe|allow-run-as-root)$/,
  valued: /^--?(n|np|x|H|host|hostfile|bind-to|map-by)$/,
};

const PYTEST_FLAG = /^(-[lqsvx]+|-r\w+|--(verbose|quiet|exitfirst)|--[\w-]+=.*)$/s;
const PYTEST_VALUED = /^(-[ckmnoprW]|--(ignore|ignore-glob|deselect|cov|junit-?xml|rootdir|basetemp))$/;

export function operandsToRun({ program, args, test }: ResolvedCommand, searchPath = ''): Operand[] {
  const name = basename(program);
  const toOperands = (what: Operand['what'], words: readonly string[]): Operand[] =>
    words.filter(Boolean).map((word) => ({ what, path: resolve(test.workingDirectory, word) }));
  const first = (syntax: Syntax): readonly string[] => findOperands(args, syntax).slice(0, 1);

  if (/^(ba|da|z)?sh$/.test(name)) {
    // bash looks for a bare name on PATH too.
    const isOnPath = (word: string): boolean =>
      name === 'bash' &&
      !word.includes('/') &&
      searchPath.split(delimiter).some((folder) => isFile(resolve(test.workingDirectory, folder, word)));
    return toOperands(
      'script',
      first(SHELL).filter((word) => !isOnPath(word)),
    );
  }
  if (/^python[\d.]*$/.test(name)) {
    if (first(PYTHON).length > 0) return toOperands('script', first(PYTHON));
    const [option, module, ...rest] = args.slice(skipOptions(args, PYTHON));
    return option === '-m' && module === 'pytest' ? toOperands('test file', pytestFiles(rest)) : [];
  }
  if (/^py\.?test(-3)?$/.test(name)) return toOperands('test file', pytestFiles(args));
  if (name === 'perl') return toOperands('script', first(PERL));
  if (name === 'cmake') return toOperands('script', cmakeScript(args));
  if (/^(mpirun|mpiexec)(\.\w+)?$/.test(name))
    return toOperands(
      'program',
      first(MPI).filter((word) => word.includes('/')),
    );
  return [];
}

function cmakeScript(args: readonly string[]): readonly string[] {
  const at = args.indexOf('-P');
  return at < 0 || /^(-E|--build|--install)$/.test(args[0] ?? '') ? [] : args.slice(at + 1, at + 2);
}

/** A plugin's option may take any number of values, so after an unknown option only names like test_x.py count. */
function pytestFiles(args: readonly string[]): string[] {
  if (args.includes('--pyargs')) return [];
  const files: string[] = [];
  let mayBeValue = false;
  for (let at = 0; at < args.length; at++) {
    const word = args[at] ?? '';
    const [file = ''] = word.split('::');
    if (PYTEST_VALUED.test(word)) {
      mayBeValue = false;
      // --cov may stand alone.
      if (!args[at + 1]?.startsWith('-')) at++;
    } else if (word.startsWith('-')) mayBeValue = !PYTEST_FLAG.test(word);
    else if (mayBeValue ? /^(test_.*|.*_test)\.py$/.test(basename(file)) : /^[^@]*(\.py$|\/)/.test(file))
      files.push(file);
  }
  return files;
}
