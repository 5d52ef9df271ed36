// Splits pip's requirement files into lines. What a line means is left to Python.
import { realpathSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { describeError } from '../base/errors.js';
import { isFile, readUserFile } from '../base/files.js';
import { limits } from '../base/limits.js';

export interface RequirementLine {
  file: string;
  line: number;
  text: string;
  /** From a `-c` file: it limits the version of a package, but does not ask for the package. */
  constraint: boolean;
  /** Why the line cannot be checked. */
  obstacle?: string;
}

const INCLUDE = /^(?:-([rc])\s*|--(r)equirement[\s=]+|--(c)onstraint[\s=]+)(["']?)(.+)\4$/;
const EDITABLE = /^(-e|--editable)/;
/** Options of one requirement, such as its hashes. */
const TRAILING_OPTIONS = /\s+--[a-z].*/s;

export function readRequirementFiles(files: readonly string[]): RequirementLine[] {
  const seen = new Set<string>();
  const read = (file: string, constraint: boolean, from: RequirementLine): RequirementLine[] => {
    let content: string;
    try {
      if (!isFile(file)) throw new Error(`there is no file ${file}`);
      const key = `${String(constraint)} ${realpathSync(file)}`;
      if (seen.has(key)) return [];
      seen.add(key);
      content = readUserFile(file, 'the requirement file', limits.profileBytes);
    } catch (error) {
      return [{ ...from, obstacle: describeError(error) }];
    }
    return logicalLines(content).flatMap(({ line, text }) => {
      const entry = { file, line, text, constraint };
      const [, short, requirement, constraints, , path] = INCLUDE.exec(text) ?? [];
      if (path !== undefined)
        return read(resolve(dirname(file), path), (short ?? requirement ?? constraints) === 'c', entry);
      if (EDITABLE.test(text)) return [{ ...entry, obstacle: 'an editable install names no version' }];
      // The other options say where pip downloads from.
      return /^(-[if]|--[a-z])/.test(text) ? [] : [{ ...entry, text: text.replace(TRAILING_OPTIONS, '') }];
    });
  };
  return files.flatMap((file) => read(file, false, { file, line: 1, text: '', constraint: false }));
}

/** Without comments and blank lines, and with continued lines joined. */
function logicalLines(content: string): { line: number; text: string }[] {
  const lines: { line: number; text: string }[] = [];
  let open: { line: number; text: string } | undefined;
  for (const [at, raw] of content.split('\n').entries()) {
    // Text that was pasted from a web page brings other kinds of space.
    const text = raw
      .replace(/[\u200b\ufeff]/g, '')
      .replace(/\s/g, ' ')
      .replace(/(^| )#.*/, '')
      .trimEnd();
    if (!open) lines.push((open = { line: at + 1, text: '' }));
    open.text += text.replace(/\\$/, '');
    if (!text.endsWith('\\')) open = undefined;
  }
  return lines.map(({ line, text }) => ({ line, text: text.trim() })).filter(({ text }) => text !== '');
}
