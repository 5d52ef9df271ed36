// The libraries that the test was seen to load, each with its counterpart in the other prefix.
import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { basename, dirname, join, normalize, relative } from 'node:path';
import { addToGroup, greatest, reachable } from '../../base/collections.js';
import { SetupError, describeError } from '../../base/errors.js';
import { isFile, isInside, readChunks, realPathIfAny } from '../../base/files.js';
import { libraryFolders } from '../../environment/common.js';
import { readDynamicElf } from '../../linux/elf.js';
import type { LoadedFile } from '../../linux/loaderTrace.js';
import { SIDES, type StackName, opposite } from './stack.js';

export interface Copy {
  /** A real path. */
  file: string;
  /** Where the loader finds it, relative to the prefix. Absent when the side takes it from the system. */
  relativePath?: string;
}

export interface Library extends Partial<Record<StackName, Copy>> {
  /** The soname, or else the name of the file. */
  name: string;
  /** Both sides have the library, and their files differ. */
  differs: boolean;
  /** The real paths of copies outside both prefixes that the test loaded, although each prefix has its own. */
  foreign: Set<string>;
}

export class LibraryIndex {
  /** In the order of loading. */
  readonly libraries: Library[] = [];
  private readonly byFile = new Map<string, Library>();
  /** The direct dependencies of each library, as the loader's trace shows them. */
  private readonly needs = new Map<Library, Library[]>();

  /** `survey` is what the test loaded on each unmodified prefix. */
  constructor(
    private readonly prefixes: Record<StackName, string>,
    private readonly survey: Record<StackName, readonly LoadedFile[]>,
  ) {
    this.learn([...survey.bad, ...survey.good]);
  }

  /** Adds the libraries of an execution with nothing swapped, and their dependencies. */
  learn(loads: readonly LoadedFile[]): void {
    for (const { path } of loads) this.identify(path);
    for (const { path, by } of loads) {
      const [requester, library] = [by, path].map((file) => this.byFile.get(realPathIfAny(file ?? '') ?? ''));
      if (requester && library) addToGroup(this.needs, requester, library);
    }
  }

  /** The library of a loaded path, which is added if new. Undefined if it is not a library of the prefixes. */
  identify(path: string): Library | undefined {
    const file = realPathIfAny(path);
    if (file === undefined) return undefined;
    return this.byFile.get(file) ?? this.add(path, file) ?? this.addForeign(path, file);
  }

  /** Whether the test loaded this file on the unmodified prefix. */
  isUsual(side: StackName, file: string): boolean {
    return this.survey[side].some(({ path }) => realPathIfAny(path) === file);
  }

  /** The dependencies of `swapped` that `base` has no copy of, which must be swapped in with them. */
  companions(base: StackName, swapped: readonly Library[]): Library[] {
    const lacking = (library: Library): Library[] =>
      (this.needs.get(library) ?? []).filter((need) => !need[base]);
    return [...reachable(swapped.flatMap(lacking), lacking)];
  }

  private add(path: string, file: string): Library | undefined {
    const spellings = [join(realPathIfAny(dirname(path)) ?? '', basename(path)), normalize(path), file];
    const [home] = spellings.flatMap((spelling) => {
      // One prefix may lie inside the other.
      const holders = SIDES.filter((side) => isInside(spelling, this.prefixes[side]));
      const side = greatest(holders, (holder) => this.prefixes[holder].length);
      return side ? [{ side, relativePath: relative(this.prefixes[side], spelling) }] : [];
    });
    if (!home) return undefined;

    const { side, relativePath } = home;
    const soname = readDynamicElf(file)?.soname ?? basename(path);
    const counterpart = this.findCounterpart(opposite(side), relativePath, [soname, basename(path)]);
    const library: Library = {
      name: this.libraries.some(({ name }) => name === soname) ? relativePath : soname,
      differs: counterpart !== undefined && !haveSameBytes(file, counterpart.file),
      foreign: new Set(),
      [side]: { file, relativePath },
      [opposite(side)]: counterpart,
    };
    this.libraries.push(library);
    for (const copy of [file, counterpart?.file ?? file]) this.byFile.set(copy, library);
    return library;
  }

  /** A copy in a third install, such as one that an RPATH names, stands for the library that both prefixes hold. */
  private addForeign(path: string, file: string): Library | undefined {
    const parts = normalize(path).split('/');
    // An install has the same layout wherever it is, so the path ends with the library's path in a prefix.
    const endings = parts.map((_, start) => parts.slice(start).join('/')).slice(1, -1);
    const [inGood, inBad] = SIDES.map((side) =>
      [
        ...endings.map((relativePath) => join(this.prefixes[side], relativePath)),
        ...libraryFolders(this.prefixes[side]).map((folder) => join(folder, basename(path))),
      ].find(isFile),
    );
    const library = inGood !== undefined && inBad !== undefined ? this.identify(inBad) : undefined;
    // The prefix's copy may be a symlink to this file.
    if (!library || this.byFile.has(file)) return this.byFile.get(file);
    library.foreign.add(file);
    this.byFile.set(file, library);
    return library;
  }

  /** Looks in the same folder, among what the side loaded, on its library path, and last outside the prefix. */
  private findCounterpart(side: StackName, relativePath: string, names: readonly string[]): Copy | undefined {
    const prefix = this.prefixes[side];
    const inFolder = (folder: string): string[] => names.map((name) => join(folder, name));
    const loaded = this.survey[side]
      .filter(({ path }) => names.includes(basename(path)))
      .map(({ path }) => join(realPathIfAny(dirname(path)) ?? '', basename(path)))
      .filter((path) => isInside(path, prefix) || !isInside(path, this.prefixes[opposite(side)]));
    const paths = [
      ...inFolder(join(prefix, dirname(relativePath))),
      ...loaded.filter((path) => isInside(path, prefix)),
      ...libraryFolders(prefix).flatMap(inFolder),
      ...loaded,
    ];
    for (const path of paths.filter(isFile)) {
      const file = realPathIfAny(path);
      if (file !== undefined && !this.byFile.has(file))
        return { file, relativePath: isInside(path, prefix) ? relative(prefix, path) : undefined };
    }
    return undefined;
  }
}

function haveSameBytes(a: string, b: string): boolean {
  const digest = (file: string): string => {
    const hash = createHash('sha256');
    for (const chunk of readChunks(file)) hash.update(chunk);
    return hash.digest('hex');
  };
  try {
    return a === b || (statSync(a).size === statSync(b).size && digest(a) === digest(b));
  } catch (error) {
    throw new SetupError(`cannot compare ${a} with ${b}: ${describeError(error)}. Both must be readable.`);
  }
}
