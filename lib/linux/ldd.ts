// Reads what glibc's ldd prints for one program or several.

export interface Linkage {
  /** The path of each library that was found, by the name that it was asked for. */
  found: Map<string, string>;
  missing: string[];
  /** The loader's other errors, such as a symbol version that a library lacks. */
  loaderErrors: string[];
}

/** One entry for each of `programs`, which are the arguments that ldd was given. */
export function parseLdd(stdout: string, programs: readonly string[]): Map<string, Linkage> {
  const linkages = new Map(
    programs.map((program): [string, Linkage] => [
      program,
      { found: new Map(), missing: [], loaderErrors: [] },
    ]),
  );
  // With a single program there is no heading.
  let [program = ''] = programs;
  for (const line of stdout.split('\n')) {
    if (line.endsWith(':') && linkages.has(line.slice(0, -1))) program = line.slice(0, -1);
    const linkage = linkages.get(program);
    const [, name, path] = /^\t(.+?) => (?:not found|(.+) \(0x[0-9a-f]+\))$/.exec(line) ?? [];
    // A library that was linked by its path is shown without an arrow.
    const direct = /^\t(\/.+) \(0x[0-9a-f]+\)$/.exec(line)?.[1];
    if (name !== undefined && path !== undefined) linkage?.found.set(name, path);
    else if (name !== undefined) linkage?.missing.push(name);
    else if (direct !== undefined) linkage?.found.set(direct, direct);
    else if (
      line.startsWith(`${program}: `) &&
      /version .* not found|error while loading/.test(line) &&
      !line.includes('weak version')
    )
      linkage?.loaderErrors.push(line.slice(program.length + 2).replace(/ \(required by .*/, ''));
  }
  return linkages;
}

/** The last file that the loader tried, from its output under `LD_DEBUG=libs`. */
export function lastTriedFile(stdout: string): string | undefined {
  return [...stdout.matchAll(/^ *\d+:\s+trying file=(.+)$/gm)].at(-1)?.[1];
}
