// The files that rocBLAS needs besides its program and library.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Every start of rocblas-test parses all its data, which takes 40 s. Only these routines' records are kept. */
const ROUTINES = /^(asum|axpy|copy|dot|nrm2|swap)(_bad_arg)?$/;

/** For the benchmarks. */
export const WHOLE_DATA = 'bin/rocblas_gtest.whole';

// The data opens with "rocBLAS\0", one sample record and this word. Records of the sample's size follow.
const OPENING_BYTES = 'rocBLAS\0'.length;
const HEADER_END = 'ROCblas\0';

/** rocblas-test looks for its data beside itself. A record starts with the name of its routine. */
export function addRocblasData({ prefix, packagedFile }) {
  const whole = packagedFile('usr/share/rocblas/*/test/rocblas_gtest.data');
  fs.symlinkSync(whole, join(prefix, WHOLE_DATA));
  const data = fs.readFileSync(whole);
  const sampleEnd = data.indexOf(HEADER_END);
  const recordBytes = sampleEnd - OPENING_BYTES;
  const headerBytes = sampleEnd + HEADER_END.length;
  if (sampleEnd === -1 || (data.length - headerBytes) % recordBytes !== 0) {
    throw new Error('rocblas_gtest.data is not a header followed by records of one size');
  }
  const kept = [data.subarray(0, headerBytes)];
  for (let start = headerBytes; start < data.length; start += recordBytes) {
    const routine = data.toString('latin1', start, data.indexOf(0, start));
    if (ROUTINES.test(routine)) kept.push(data.subarray(start, start + recordBytes));
  }
  fs.writeFileSync(join(prefix, 'bin/rocblas_gtest.data'), Buffer.concat(kept));
}

/** Debian does not package the driver. Like the real one, ours reads its shell commands from a file beside it. */
export function addRocblasDriver({ prefix, filters }) {
  const driver = fileURLToPath(new URL('standIns/rocblas_rtest.py', import.meta.url));
  fs.copyFileSync(driver, join(prefix, 'bin/rocblas_rtest.py'));
  const sets = Object.entries(filters).map(([tier, filter]) => [
    `ctest_${tier}`,
    `rocblas-test --gtest_output=xml --gtest_color=yes --gtest_filter='${filter}'`,
  ]);
  fs.writeFileSync(join(prefix, 'bin/rocblas_rtest.json'), JSON.stringify(Object.fromEntries(sets), null, 2));
}

/**
 * rocsolver-test loads rocBLAS's index of GEMM kernels at every start, and aborts without one. The real index
 * costs 1.5 s a start and no tier needs it, so this is one with no kernels, in MessagePack.
 */
export function addEmptyTensileIndex({ prefix }) {
  const map = (size) => String.fromCharCode(0x80 + size);
  const text = (value) => String.fromCharCode(0xa0 + value.length) + value;
  const emptyList = '\x90';
  const library = [map(2), text('type'), text('Hardware'), text('rows'), emptyList];
  const index = [map(2), text('solutions'), emptyList, text('library'), ...library];
  const folder = join(prefix, 'lib/rocblas/library');
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(join(folder, 'TensileLibrary.dat'), index.join(''), 'latin1');
}
