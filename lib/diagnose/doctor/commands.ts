// Whether ctest will be able to start each test.
import { basename, resolve } from 'node:path';
import { isDirectory, isExecutable, isFile, statIfAny } from '../../base/files.js';
import type { Relations } from '../../plan/relations.js';
import { type SetupProblem, errorProblem, warningProblem } from '../../preflight/problem.js';
import { type ResolvedCommand, locate } from '../../preflight/resolvedCommand.js';
import { shellCommand } from '../../text/shell.js';
import { type Operand, operandsToRun } from './operands.js';
import type { InstallPaths } from './installPaths.js';
import { collectProblems } from './collectProblems.js';

const BUILD_TOOLS = /^(cmake|g?make|ninja)$/;

/** Makes the problem for a path that does not exist. */
type ReportMissing = (
  what: 'working directory' | 'required file' | Operand['what'],
  path: string,
) => SetupProblem;

export function checkCommands(
  commands: readonly ResolvedCommand[],
  relations: Relations,
  install: InstallPaths,
): SetupProblem[] {
  const byTest = new Map(commands.map((command) => [command.test, command]));
  return collectProblems(commands, (command) => {
    const { test } = command;
    const { workingDirectory } = test;
    const earlier = (): ResolvedCommand[] =>
      relations.before(test).flatMap((other) => byTest.get(other) ?? []);
    const reportMissing: ReportMissing = (what, path) => missingPathProblem(what, path, earlier(), install);
    const hasFolder = isDirectory(workingDirectory);
    return [
      hasFolder ? undefined : reportMissing('working directory', workingDirectory),
      // A program that should be in the missing folder is not a second problem.
      hasFolder || !command.program.startsWith(`${workingDirectory}/`)
        ? checkProgram(command, install, reportMissing)
        : undefined,
      ...(hasFolder ? checkFiles(command, install, reportMissing) : []),
    ].filter((problem) => problem !== undefined);
  });
}

function checkProgram(
  command: ResolvedCommand,
  install: InstallPaths,
  reportMissing: ReportMissing,
): SetupProblem | undefined {
  const { program, interpreter, test, variables } = command;
  if (!program.includes('/')) {
    const remedy = program.endsWith('_NOT_BUILT')
      ? 'Build that target.'
      : 'Install it, or put its folder on PATH.';
    const where = command.isWrapped ? 'not on PATH' : 'neither on PATH nor in the working directory';
    return errorProblem('command', `the program ${program} is ${where}`, remedy);
  }
  if (!statIfAny(program)) return reportMissing('program', program);
  if (!isFile(program))
    return errorProblem('command', `the program ${program} is not a file`, 'Correct the test’s command.');
  if (!isExecutable(program)) {
    const remedy = `Run ${shellCommand(['chmod', '+x', program])}, and see that its file system is not mounted noexec.`;
    return errorProblem('command', `the program ${program} is not executable`, remedy);
  }
  if (interpreter === undefined) return undefined;
  if (interpreter.endsWith('\r'))
    return errorProblem(
      'command',
      `the script ${program} has Windows line ends`,
      'Convert it with dos2unix.',
    );
  const searchPath = variables.PATH ?? install.component.env.PATH;
  if (isExecutable(locate(interpreter, test.workingDirectory, searchPath) ?? '')) return undefined;
  const cause = `the #! line of ${program} names ${interpreter}, which is not on this machine`;
  return errorProblem('command', cause, 'Install that interpreter, or correct the line.');
}

function checkFiles(
  command: ResolvedCommand,
  install: InstallPaths,
  reportMissing: ReportMissing,
): SetupProblem[] {
  const { test, variables } = command;
  // A test that checks the output of an earlier one commonly requires that output.
  const isOutput = (path: string): boolean =>
    [test.depends, test.fixturesRequired, test.fixturesCleanup].some(({ length }) => length > 0) &&
    (install.isTransient(path) || install.absentRoot(path) === undefined);
  const required = test.requiredFiles
    .map((file) => ({ what: 'required file' as const, path: resolve(test.workingDirectory, file) }))
    .filter(({ path }) => !isOutput(path));
  return [...operandsToRun(command, variables.PATH ?? install.component.env.PATH), ...required]
    .filter(({ what, path }) => !statIfAny(path) && (what !== 'required file' || path !== command.program))
    .map(({ what, path }) => reportMissing(what, path));
}

function missingPathProblem(
  what: Parameters<ReportMissing>[0],
  path: string,
  earlier: readonly ResolvedCommand[],
  install: InstallPaths,
): SetupProblem {
  const check = what === 'working directory' ? 'working-directory' : 'command';
  const cause = `the ${what} ${path} does not exist`;
  // Any earlier test may create a folder, but only a build or a command that names a file may create that file.
  // Otherwise one fixture that all tests require would excuse every missing program.
  const mayCreate = ({ program, args }: ResolvedCommand): boolean =>
    check === 'working-directory' ||
    BUILD_TOOLS.test(basename(program)) ||
    args.some((word) => word.includes(basename(path)));
  if ((install.owns(path) || install.isTransient(path)) && earlier.some(mayCreate))
    return warningProblem(check, cause, 'Install it, unless a test that runs earlier creates it.');
  const root = install.absentRoot(path);
  if (root === undefined) return errorProblem(check, cause, 'Install or build the package that holds it.');
  return errorProblem(
    'build-path',
    `${cause}; the path looks baked in from the build machine`,
    `Install tests that use relative paths, or make ${root} lead to the same files here.`,
  );
}
