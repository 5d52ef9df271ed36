// Reads the page's data. Cases are unpacked after the first render, so that their number does not delay the verdict.
import type { PageCase } from '../data.js';
import { element } from './dom.js';
import { type ShownCase, type ShownReport, unpackCase } from './model.js';

/** `all` has each case's final result, and `repeats` its results in other executions. Both are sorted worst first. */
type Render = (all: readonly ShownCase[], repeats: readonly ShownCase[]) => HTMLElement | false;

let cases: Parameters<Render> | undefined;
const waiting: (() => void)[] = [];

export function readJson(id: string): unknown {
  return JSON.parse(document.getElementById(id)?.textContent ?? '');
}

/** Decompresses what `Blocks.embed` wrote. */
export async function inflate(blocks: unknown): Promise<unknown[]> {
  const lists = (blocks as string[]).map((block) => {
    const text = atob(block);
    const bytes = new Uint8Array(text.length).map((_, position) => text.charCodeAt(position));
    return new Response(new Response(bytes).body?.pipeThrough(new DecompressionStream('deflate'))).json();
  });
  return (await Promise.all<unknown>(lists)).flat();
}

export async function loadCases(results: ShownReport, blocks: unknown): Promise<void> {
  const rows = (await inflate(blocks)) as PageCase[];
  const [all, repeats]: [ShownCase[], ShownCase[]] = [[], []];
  for (const row of rows.sort((a, b) => a[1] - b[1]))
    (row[4]?.isRepeat ? repeats : all).push(unpackCase(results, row));
  cases = [all, repeats];
  for (const fill of waiting.splice(0)) fill();
}

/** Calls `render` with the cases. While they are loading, it returns a placeholder that is replaced later. */
export function withCases(render: Render): HTMLElement | false {
  if (cases) return render(...cases);
  const node = element('p', { class: 'muted', 'aria-busy': 'true' }, 'Reading the cases…');
  waiting.push(() => node.replaceWith(withCases(render) || ''));
  return node;
}
