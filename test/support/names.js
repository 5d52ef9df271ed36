/** Names that mean something to CMake, a shell, XML, Markdown, a file system, yargs or a CI log. */
export const HOSTILE_NAMES = [
  'Unit_x - Params<uint64_t, Ptr::Device>',
  'semi;colon ${CMAKE_VERSION} $ENV{HOME} @x@',
  '"quoted"',
  "it's `pwd` $(touch pwned) \\ !",
  'brackets ]] [=[ (.*)+',
  '../../escape',
  '-starts-with-dash',
  '007',
  '__proto__',
  'PROPERTIES',
  'ünïcödé 試験 🙂',
  'two\nlines\tand \x1b[31mescape',
  '##[error]forged',
  '::error::forged',
  ' padded ',
  'x'.repeat(600),
];
