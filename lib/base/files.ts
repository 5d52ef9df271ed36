import * as fs from 'node:fs';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { formatBytes } from '../text/phrases.js';
import { UsageError, describeError, errorCode, unlessThrown } from './errors.js';

/** Like `stat`, but anything that cannot be reached counts as absent. */
export function statIfAny(path: string): fs.Stats | undefined {
  return unlessThrown(() => fs.statSync(path, { throwIfNoEntry: false }));
}

export function isDirectory(path: string): boolean {
  return statIfAny(path)?.isDirectory() ?? false;
}

export function isFile(path: string): boolean {
  return statIfAny(path)?.isFile() ?? false;
}

/** The error code of access(2), such as EACCES. Undefined if access is allowed. */
export function accessError(path: string, mode: number): string | undefined {
  try {
    fs.accessSync(path, mode);
    return undefined;
  } catch (error) {
    return errorCode(error) ?? 'EIO';
  }
}

export function isReadOnly(folder: string): boolean {
  return isDirectory(folder) && accessError(folder, fs.constants.W_OK) !== undefined;
}

export function isExecutable(path: string): boolean {
  return isFile(path) && !accessError(path, fs.constants.X_OK);
}

export function findOnPath(name: string, searchPath: string | undefined): string | undefined {
  return (searchPath ?? '')
    .split(delimiter)
    .filter(Boolean)
    .map((folder) => resolve(folder, name))
    .find(isExecutable);
}

export function readIfAny(path: string): string | undefined {
  return unlessThrown(() => fs.readFileSync(path, 'utf8'));
}

export function listIfAny(folder: string): string[] | undefined {
  return unlessThrown(() => fs.readdirSync(folder));
}

export function readLinkIfAny(path: string): string | undefined {
  return unlessThrown(() => fs.readlinkSync(path));
}

/** Undefined if the path does not resolve. The native call, like the dynamic loader, follows a symlink before `..`. */
export function realPathIfAny(path: string): string | undefined {
  return unlessThrown(() => fs.realpathSync.native(path));
}

/** Like `realpath`, but the last components need not exist yet. */
export function resolveLinks(path: string): string {
  return realPathIfAny(path) ?? join(resolveLinks(dirname(path)), basename(path));
}

export function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

/** Reads a file of any size in chunks. The buffer is reused, so a chunk is valid only until the next is read. */
export function* readChunks(path: string, size = 256 * 1024): Generator<Buffer> {
  const descriptor = fs.openSync(path, 'r');
  try {
    const buffer = Buffer.allocUnsafe(size);
    for (let length; (length = fs.readSync(descriptor, buffer)) > 0;) yield buffer.subarray(0, length);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Text that a user wrote, whichever editor saved it: no BOM, LF line ends, UTF-16 decoded. */
export function readUserFile(path: string, description: string, mostBytes: number): string {
  const pieces: Buffer[] = [];
  let size = 0;
  try {
    for (const chunk of readChunks(path, 64 * 1024)) {
      if ((size += chunk.length) > mostBytes)
        throw new Error(`it is over the limit of ${formatBytes(mostBytes)}`);
      pieces.push(Buffer.from(chunk));
    }
  } catch (error) {
    throw new UsageError(`cannot read ${description} ${path}: ${describeError(error)}`);
  }
  const bytes = Buffer.concat(pieces);
  const bom = bytes.toString('hex', 0, 2);
  const encoding = bom === 'fffe' ? 'utf-16le' : bom === 'feff' ? 'utf-16be' : 'utf-8';
  return new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, '\n');
}

/** Like `mkdir -p`. Node's recursive `mkdirSync` hangs on a path below /proc. */
export function makeFolder(path: string, mode?: number): void {
  if (isDirectory(path)) return;
  if (!statIfAny(dirname(path))) makeFolder(dirname(path), mode);
  try {
    fs.mkdirSync(path, { mode });
  } catch (error) {
    // Another shard may have just created it.
    if (!isDirectory(path)) throw error;
  }
}

/** Large content can be given in chunks, to avoid a second copy in memory. */
export type FileContent = string | Iterable<Buffer | string>;

/** Writes atomically: readers see the old file or the whole new one. */
export function replaceFile(path: string, content: FileContent, mode?: number): void {
  const temporary = `${path}.${process.pid}.tmp`;
  try {
    fs.writeFileSync(temporary, '');
    for (const piece of typeof content === 'string' ? [content] : content)
      fs.appendFileSync(temporary, piece);
    if (mode !== undefined) fs.chmodSync(temporary, mode);
    fs.renameSync(temporary, path);
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}
