// What the name of a case looks like, so that a program is not asked for cases that it cannot have.
import type { ListedTest } from '../model/listedTest.js';
import type { Program } from './program.js';

/** A Catch2 case can have any name. */
const SHAPES = new Map([
  ['GoogleTest', /^[^\s.:*?-]+\.[^\s:*?]+$/],
  ['pytest', /::/],
]);

/** Whether the text has the form of this framework's case names. Undefined if they have no particular form. */
export function looksLikeCase({ framework = '' }: Program, text: string): boolean | undefined {
  return SHAPES.get(framework)?.test(text);
}

/**
 * CMake's test discovery makes one test of each case, names it after the case, and passes it that name. A payload
 * may hold thousands of these, and each would list only itself.
 */
export function isNamedAfterItsCase(program: Program, { name, command = [] }: ListedTest): boolean {
  // Catch2 wants commas and brackets escaped.
  const selects = (word: string): boolean => word.replace(/^--gtest_filter=|\\(?=\W)/g, '') === name;
  return (looksLikeCase(program, name) ?? !/^[[*~]|\*$/.test(name)) && command.slice(1).some(selects);
}

/** The first word of a parameterised GoogleTest case's suite: `gemm` in `quick/gemm_batched.blas3/f16_NN`. */
export function parseRoutine(name: string): string | undefined {
  return /^(?:\w+\/)?_*([A-Za-z\d]+)\w*\.\w+\//.exec(name)?.[1];
}

/** Whether a line of a stack trace is in the code of GoogleTest or Catch2 that runs a case. */
export function isFrameworkFrame(line: string): boolean {
  return /^#\d+ +(?:0x\w+ in )?(?:\w+ )?(?:testing|Catch)::/.test(line);
}
