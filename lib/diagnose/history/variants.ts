// Tells apart the runs of one component that a single night holds, such as with and without XNACK.
import { addToGroup, unique } from '../../base/collections.js';
import { type TestId, testKey } from '../../model/tests.js';

export interface RunOfNight {
  components: readonly string[];
  /** The conditions in which runs can differ, such as a variable, each with its value in words. */
  aspects: ReadonlyMap<string, string>;
}

/** An aspect names a variant only if it varies within a night. A change between nights is what history looks for. */
export function variantNamer(
  nights: readonly (readonly RunOfNight[])[],
): (component: string, aspects: RunOfNight['aspects']) => string | undefined {
  const varied = new Map<string, string[]>();
  for (const runs of nights) {
    const byComponent = new Map<string, RunOfNight['aspects'][]>();
    for (const { components, aspects } of runs)
      for (const component of components) addToGroup(byComponent, component, aspects);
    for (const [component, all] of byComponent) {
      const varies = (what: string): boolean => all.some((one) => one.get(what) !== all[0]?.get(what));
      const own = unique(all.flatMap((aspects) => [...aspects.keys()])).filter(varies);
      varied.set(component, unique([...(varied.get(component) ?? []), ...own]));
    }
  }
  return (component, aspects) =>
    [...aspects]
      .flatMap(([what, value]) => (varied.get(component)?.includes(what) ? value : []))
      .join(', ') || undefined;
}

/** Stable across nights: a test keeps its key when a second test of the same name is added. */
export function keyAcrossNights({ component, name, occurrence = 1 }: TestId, variant = ''): string {
  return `${testKey({ component, name, occurrence })}\0${variant}`;
}
