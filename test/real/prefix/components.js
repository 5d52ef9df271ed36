// The real programs, and the cases that each tier runs. Debian ships no CTest files, so the tiers are ours.
import { symlinkSync } from 'node:fs';
import { addEmptyTensileIndex, addRocblasData, addRocblasDriver } from './rocblas.js';

/**
 * - `groups`: the keys in packages.js that the program needs, besides `base` and HIP.
 * - `usesHip`: whether it links the HIP runtime.
 * - `isSlow`: each start takes many seconds, so only the benchmarks ask for it.
 * - `filters`: the `--gtest_filter` of each tier.
 * - `command`: an entry's words, if they are not the program and its filter.
 * - `extras`: functions that add further files to the prefix.
 */
export const components = {
  // Debian builds rocALUTION with its host backend only.
  rocalution: {
    groups: ['rocalution'],
    usesHip: false,
    filters: { quick: 'backend*', full: 'backend*:*_bad_args.*' },
  },
  rocblas: {
    groups: ['rocblas', 'host-blas'],
    usesHip: true,
    filters: { quick: '*nrm2*quick*', full: '*quick*:*pre_checkin*-*known_bug*' },
    command: (tier) => ['python3', '../rocblas_rtest.py', '-t', `ctest_${tier}`],
    extras: [addRocblasData, addRocblasDriver, addEmptyTensileIndex],
  },
  rocfft: {
    groups: ['rocfft'],
    usesHip: true,
    filters: {
      quick: 'pow2_1D/*_len_16_single_*',
      full: [
        'rocfft_UnitTest.plan_description',
        'rocfft_UnitTest.workmem_*',
        // The seed decides which of the planar transforms among these exist.
        'pow2_1D/*_len_16_*',
        // These skip, since they fit in no memory here.
        'pow2_1D/*/complex_forward_len_1073741824_double_*',
      ].join(':'),
    },
  },
  rocsolver: {
    groups: ['rocsolver', 'rocblas', 'host-blas'],
    usesHip: true,
    filters: {
      quick: 'checkin_lapack/LACGV.*',
      full: ['LACGV', 'LARFG', 'LASWP', 'POTF2'].map((suite) => `checkin_lapack/${suite}.*`).join(':'),
    },
    extras: [addEmptyTensileIndex],
  },
  rocsparse: {
    groups: ['rocsparse'],
    usesHip: true,
    isSlow: true,
    filters: { quick: '*bad_arg*', full: '*quick*:*pre_checkin*-*known_bug*' },
    extras: [
      ({ prefix, packagedFile }) =>
        symlinkSync(packagedFile('usr/share/rocsparse/*/test/*.data'), `${prefix}/bin/rocsparse_test.data`),
    ],
  },
};

export const usualComponents = Object.keys(components).filter((name) => !components[name].isSlow);
