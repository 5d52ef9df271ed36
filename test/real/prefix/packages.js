// Debian 13's packages, in groups that are downloaded and cached together.
// They are listed by name, since their declared dependencies would bring much that no test loads.

export const packageGroups = {
  // Every program needs these. patchelf is among them so that nobody has to install it.
  base: { names: ['libc6', 'libgcc-s1', 'libstdc++6', 'libgomp1', 'patchelf'] },
  'hip-headers': { names: ['libamdhip64-dev'] },
  'hip-runtime': {
    names: [
      ...['libamdhip64-5', 'libamd-comgr2', 'libhsa-runtime64-1', 'libhsakmt1'],
      ...['libdrm2', 'libdrm-amdgpu1', 'libelf1t64', 'libnuma1', 'libzstd1', 'zlib1g'],
      ...['libllvm17t64', 'libbsd0', 'libedit2', 'libffi8', 'liblzma5', 'libmd0', 'libtinfo6', 'libxml2'],
      'libz3-4',
    ],
  },
  'host-blas': { names: ['libblas3', 'liblapack3', 'libgfortran5', 'libquadmath0'] },
  rocalution: { names: ['librocalution0', 'librocalution0-tests'] },
  rocblas: {
    names: ['librocblas0', 'librocblas0-tests', 'librocblas0-tests-data'],
    // 1.7 GB of GPU kernels, which cannot run here.
    leaveOut: ['*.co', '*.hsaco'],
  },
  rocfft: {
    names: [
      ...['librocfft0', 'librocfft0-tests', 'librocrand1', 'libhiprand1'],
      ...['libboost-program-options1.83.0', 'libfftw3-double3', 'libfftw3-single3', 'libsqlite3-0'],
    ],
  },
  rocsolver: { names: ['librocsolver0', 'librocsolver0-tests', 'libfmt10'] },
  rocsparse: { names: ['librocsparse0', 'librocsparse0-tests', 'librocsparse0-tests-data'] },
};
