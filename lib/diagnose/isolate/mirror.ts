// A prefix made of symlinks, in which some libraries lead to the other prefix.
//
// The loader takes a library's $ORIGIN from the path that it opened, without resolving links. A swapped library
// that is opened through the mirror therefore finds its dependencies in the mirror, and not in its own prefix.
import { mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative } from 'node:path';
import { reachable } from '../../base/collections.js';
import { SetupError, describeError } from '../../base/errors.js';
import { isInside, realPathIfAny } from '../../base/files.js';
import { libraryFolders } from '../../environment/common.js';
import type { Library } from './libraries.js';
import type { Stack } from './stack.js';

export class Mirror {
  /** The folders that are real in the mirror, relative to it. Every other folder is one link. */
  private readonly folders: Set<string>;
  /** Where to link the libraries that this prefix lacks. */
  private readonly fallbackFolder: string;

  /** `root` is an empty folder. `files` has the target of each library's symlink. */
  constructor(
    private readonly root: string,
    private readonly stack: Pick<Stack, 'side' | 'prefix'>,
    private readonly files: ReadonlyMap<Library, string>,
  ) {
    const searched = libraryFolders(stack.prefix).map((folder) => relative(stack.prefix, folder));
    this.fallbackFolder = searched[0] ?? '.';
    const holders = [...files.keys()].map((library) => dirname(this.relativePath(library)));
    this.folders = reachable([...searched, ...holders], (folder) => [dirname(folder)]);
    try {
      this.build();
    } catch (error) {
      throw new SetupError(`cannot mirror ${stack.prefix} in ${root}: ${describeError(error)}`);
    }
  }

  locate(library: Library): string {
    return join(this.root, this.relativePath(library));
  }

  /** The mirror's version of a path that names the prefix, a library or a folder of libraries; else the path. */
  translate(path: string): string {
    const { prefix, side } = this.stack;
    const real = isAbsolute(path) ? realPathIfAny(path) : undefined;
    if (real === undefined) return path;
    const folder = [path, real]
      .map((spelling) => relative(prefix, spelling) || '.')
      .find((entry) => this.folders.has(entry));
    if (folder !== undefined) return join(this.root, folder);
    const library = [...this.files.keys()].find((candidate) => candidate[side]?.file === real);
    return library ? this.locate(library) : path;
  }

  private relativePath(library: Library): string {
    return library[this.stack.side]?.relativePath ?? join(this.fallbackFolder, basename(library.name));
  }

  private build(): void {
    const { prefix, side } = this.stack;
    const replacements = new Map([...this.files].map(([library, file]) => [library[side]?.file, file]));
    const linkTarget = (path: string): string => {
      const real = realPathIfAny(path);
      if (real === undefined) return path;
      const isFolder = isInside(real, prefix) && this.folders.has(relative(prefix, real));
      // Going by the real file catches every name of a library: libx.so, libx.so.1 and libx.so.1.2.
      return isFolder ? join(this.root, relative(prefix, real)) : (replacements.get(real) ?? path);
    };
    // All folders are made before any link, so that nothing is ever written through a link into the prefix.
    for (const folder of this.folders) mkdirSync(join(this.root, folder), { recursive: true });
    for (const folder of this.folders) {
      for (const entry of readdirSync(join(prefix, folder)).map((name) => join(folder, name)))
        if (!this.folders.has(entry)) symlinkSync(linkTarget(join(prefix, entry)), join(this.root, entry));
    }
    for (const [library, file] of this.files) {
      if (library[side]?.relativePath !== undefined) continue;
      rmSync(this.locate(library), { force: true });
      symlinkSync(file, this.locate(library));
    }
  }
}
