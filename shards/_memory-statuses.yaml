# yaml-language-server: $schema=profile.schema.json
# An assertion shows a status as a number, and each library has its own number for a failed allocation.
causes:
  - &memory
    kind: out-of-memory
    matches: 'Which is: 5\s+roc(blas|sparse)_status_success|roc(blas|sparse)_status_success\s+Which is: 0\n.*\s+Which is: 5$'
    summary: a library ran out of memory
    advice: see what else uses this GPU (amd-smi process), or lower --parallel
    fallback: true
  - <<: *memory
    matches: 'Which is: 2\s+HIP((BLAS|SOLVER|SPARSE)_STATUS|FFT)_SUCCESS|HIP((BLAS|SOLVER|SPARSE)_STATUS|FFT)_SUCCESS\s+Which is: 0\n.*\s+Which is: 2$'
  - <<: *memory
    matches: 'Which is: 4\s+miopenStatusSuccess|miopenStatusSuccess\s+Which is: 0\n.*\s+Which is: 4$'
  - <<: *memory
    matches: 'Which is: 102\s+(ROC|HIP)RAND_STATUS_SUCCESS|RAND_STATUS_SUCCESS\s+Which is: 0\n.*\s+Which is: 102$'
    summary: a generator could not allocate GPU memory
    advice: run doctor, because it says the same when no GPU is visible
