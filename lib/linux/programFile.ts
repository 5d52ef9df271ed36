// What the first bytes of a program say about how it starts.
import { basename } from 'node:path';
import { isFile } from '../base/files.js';
import { readPiece } from '../base/pieces.js';

export interface ProgramFile {
  isElf: boolean;
  /** The interpreter on its `#!` line: a path, or after `env` a name to look for on PATH. */
  interpreter?: string;
}

export function readProgramFile(path: string): ProgramFile {
  // Opening a FIFO or a device could block. `head` is also empty for a program that is executable but not readable.
  const head = isFile(path) ? readPiece(path, 0, 256).toString() : '';
  // The kernel splits at spaces and tabs only, so a carriage return is part of the name.
  const [first, ...rest] = /^#!([^\n]*)/.exec(head)?.[1]?.match(/[^ \t]+/g) ?? [];
  const viaEnv = first !== undefined && basename(first) === 'env';
  const interpreter = viaEnv ? rest.find((word) => !/^-|=/.test(word)) : first;
  return { isElf: head.startsWith('\x7fELF'), interpreter };
}
