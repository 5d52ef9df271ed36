// Hashes and digests of case names, for where a million names would take too much memory.
import { hash } from 'node:crypto';
import { crc32 } from 'node:zlib';

const HEX_DIGITS = 13;
const MODULUS = 16 ** HEX_DIGITS;

/** A whole number of 52 bits, so that the sum of two is still exact. */
export function hashName(name: string): number {
  return parseInt(hash('sha256', name).slice(0, HEX_DIGITS), 16);
}

/** A set's size and the sum of its name hashes. Order does not matter, and disjoint subsets add up to the whole. */
export interface NameDigest {
  count: number;
  digest: number;
}

export function addDigests(parts: Iterable<NameDigest>): NameDigest {
  const total = { count: 0, digest: 0 };
  for (const { count, digest } of parts) {
    total.count += count;
    total.digest = (total.digest + digest) % MODULUS;
  }
  return total;
}

const SAMPLE_SIZE = 32;

/** A MinHash sample: it keeps the names with the lowest CRC, so overlapping lists tend to have overlapping samples. */
export class NameSample {
  private readonly kept: { name: string; rank: number }[] = [];

  add(name: string): void {
    const { kept } = this;
    const rank = crc32(name);
    if (rank >= (kept[SAMPLE_SIZE - 1]?.rank ?? Infinity)) return;
    kept.push({ name, rank });
    kept.sort((a, b) => a.rank - b.rank).splice(SAMPLE_SIZE);
  }

  get hashes(): number[] {
    return this.kept.map(({ name }) => hashName(name));
  }
}

/** A set of names that stores only their hashes, at 8 bytes each. */
export class NameSet {
  private hashes = new Float64Array(64);
  private length = 0;
  private isSorted = true;

  constructor(names: Iterable<string> = []) {
    for (const name of names) this.add(name);
  }

  static union(sets: readonly NameSet[]): NameSet {
    const all = new NameSet();
    for (const set of sets) for (const value of set.values()) all.addHash(value);
    return all;
  }

  add(name: string): void {
    this.addHash(hashName(name));
  }

  addHash(value: number): void {
    if (this.length === this.hashes.length) {
      const larger = new Float64Array(2 * this.length);
      larger.set(this.hashes);
      this.hashes = larger;
    }
    this.hashes[this.length++] = value;
    this.isSorted = false;
  }

  /** Sorted, without duplicates. */
  private values(): Float64Array {
    if (!this.isSorted) {
      const sorted = this.hashes.subarray(0, this.length).sort();
      this.length = 0;
      for (const value of sorted) if (value !== sorted[this.length - 1]) sorted[this.length++] = value;
      this.isSorted = true;
    }
    return this.hashes.subarray(0, this.length);
  }

  get size(): number {
    return this.values().length;
  }

  has(name: string): boolean {
    const [values, wanted] = [this.values(), hashName(name)];
    let [low, high] = [0, values.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((values[middle] ?? 0) < wanted) low = middle + 1;
      else high = middle;
    }
    return values[low] === wanted;
  }

  digest(): NameDigest {
    return { count: this.size, digest: this.values().reduce((total, value) => (total + value) % MODULUS, 0) };
  }
}
