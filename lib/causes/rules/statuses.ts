// Patterns for the ways in which tests print a status code of HIP or of a library.

/** How the names of ROCm's statuses begin. */
const ROCM = '(?:roc|hip|mi|amd|ROC|HIP|AMD|HSA|RSMI)';
const SUCCESS = `${ROCM}\\w{0,30}(?:success|Success|SUCCESS)`;

/** A number that an assertion of GoogleTest or Catch2 compared with `success`, on either side. */
function comparedWith(success: string, number: string): string[] {
  const [value, gap] = [`${number}(?![\\w.])`, '\\s{1,20}'];
  return [
    `Which is: ${value}(?=${gap}${success}\\b)`,
    `Which is: ${value}(?<=\\b${success}${gap}Which is: 0\\n.{0,500}${gap}Which is: \\d{1,9})`,
    `expansion:(?<=== ${success} \\)\\nwith expansion:)${gap}${value}`,
    `expansion:(?<=\\( ${success} == .{1,500}\\nwith expansion:)${gap}0 == ${value}`,
  ];
}

/** Matches a HIP error by its text, or by its code in a message or in an assertion against `hipSuccess`. */
export function hipError(codes: readonly number[], words: string): RegExp {
  const number = `(?:${codes.join('|')})`;
  const inMessage = `rror(?: code:?|(?<=(?:hip|HIP) [Ee]rror):)? ${number}\\b(?!\\.\\d)(?<=\\b(?:hip(?: |[A-Z][a-z])|HIP[ _]).{0,200})`;
  return new RegExp([words, inMessage, ...comparedWith('hipSuccess', number)].join('|'), 'm');
}

/** `$<number>` is the status code, and `$<success>` the success constant, which identifies the library. */
export const STATUS_BY_NUMBER = comparedWith(`(?<success>${SUCCESS})`, '(?<number>[1-9]\\d{0,8})').map(
  (form) => new RegExp(form, 'm'),
);

/** A status whose name holds `words`, on a line that reports a failure. `$1` is the name. */
export function statusByName(words = ''): RegExp {
  const middle =
    '_status_(?!success)[a-z]|_STATUS_(?!SUCCESS)[A-Z]|Status(?!Success)[A-Z](?<=\\b[a-z]{1,20}Status.)|hipError[A-Z]|FFT_(?:INVALID|NOT)_|_ERROR\\b|_FAILED\\b';
  const report =
    '(?:rror|RROR|[Ff]ail|eturned|eceived|xception|Which is:|what\\(\\):).{0,200}|values:\\s{1,20}';
  return new RegExp(
    `(?:${middle})\\w{0,60}\\b(?<!_string|_t)(?!\\(\\D)(?<=(?:${report})\\b(?=\\w{0,80}(?:${words}))(${ROCM}\\w{1,80}))`,
  );
}
