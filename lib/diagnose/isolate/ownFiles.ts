// The programs and scripts that belong to a test, as against the tools that its driver also starts.
import { readdirSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { unlessThrown } from '../../base/errors.js';
import { isFile, isInside, readIfAny, realPathIfAny } from '../../base/files.js';
import { readDynamicElf } from '../../linux/elf.js';
import type { Stack, StackPair } from './stack.js';

const LIBRARY_NAME = /\.(so(\.\d+)*|co|hsaco)$/;
const SCRIPT_NAME = /\.(sh|bash|py|pl|cmake)$/;

/** Whether ctest starts the test's own binary directly, so that no driver can have cleared LD_DEBUG. */
export function runsOwnProgram(stack: Stack): boolean {
  const [program = ''] = stack.test.command ?? [];
  return isOwn(program, stack) && readDynamicElf(program) !== undefined;
}

/** The file names of the programs in the payload or on the command line. The trace has only argv[0], not a path. */
export function ownProgramNames(stack: Stack): Set<string> {
  const programs = [...namedFiles(stack), ...filesBelow(stack.component.payload)].filter((file) => {
    const real = realPathIfAny(file) ?? '';
    return (
      !LIBRARY_NAME.test(file) && isOwn(real, stack) && isFile(real) && readDynamicElf(real) !== undefined
    );
  });
  return new Set(programs.map((file) => basename(file)));
}

/** Whether the command, or a script that it names, differs in more than where it is installed. */
export function scriptsDiffer({ good, bad }: StackPair): boolean {
  const commandAndScripts = (stack: Stack): string => {
    const { command = [], workingDirectory } = stack.test;
    const program = resolve(workingDirectory, command[0] ?? '');
    const scripts = namedFiles(stack).filter((file) => file === program || SCRIPT_NAME.test(file));
    return [...command, ...scripts.map((file) => readIfAny(file))]
      .join('\0')
      .replaceAll(stack.component.payload, '{payload}')
      .replaceAll(stack.prefix, '{prefix}');
  };
  return commandAndScripts(good) !== commandAndScripts(bad);
}

function isOwn(path: string, { prefix, component }: Stack): boolean {
  return isInside(path, prefix) || isInside(path, component.payload);
}

function namedFiles(stack: Stack): string[] {
  const { command = [], workingDirectory } = stack.test;
  return command
    .map((word) => resolve(workingDirectory, word))
    .filter((path) => isOwn(realPathIfAny(path) ?? '', stack) && isFile(path));
}

/** Symlinks to folders are not followed, as they may form a loop. */
function filesBelow(folder: string): string[] {
  const entries = unlessThrown(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.flatMap((entry) =>
    entry.isDirectory() ? filesBelow(join(folder, entry.name)) : [join(folder, entry.name)],
  );
}
