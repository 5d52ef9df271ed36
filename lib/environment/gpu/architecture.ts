import { unique } from '../../base/collections.js';

/** `gfx90a`, or `gfx94X` for a family; undefined for anything else. */
export function normalizeArch(text: string): string | undefined {
  const arch = text.trim().toLowerCase();
  return /^gfx[0-9][0-9a-f]*x?$/.test(arch) ? arch.replace(/(?<=.{4})x$/, 'X') : undefined;
}

/** The architectures in a value such as `gfx94X-dcgpu;gfx110X-all`. */
export function parseArchs(families: string): string[] {
  return unique((families.match(/gfx[0-9][0-9a-f]*x?/gi) ?? []).flatMap((name) => normalizeArch(name) ?? []));
}

/** Whether `arch` is the wanted architecture or belongs to the wanted family. */
export function archMatches(wanted: string, arch: string): boolean {
  const pattern = normalizeArch(wanted) ?? wanted;
  return pattern.endsWith('X') ? arch.startsWith(pattern.slice(0, -1)) : arch === pattern;
}

/** The architecture and its families, most specific first: gfx1151, gfx115X, gfx11X. */
export function archFallbacks(arch: string): string[] {
  const names = [arch];
  for (let length = arch.length - 1; length >= 'gfx11'.length; length--)
    names.push(`${arch.slice(0, length)}X`);
  return names;
}
