// The words of failed assertions.

const operand = ([expression, value]) =>
  `  ${expression}${value === undefined ? '' : `\n    Which is: ${value}`}`;

/** GoogleTest's. It leaves out a value that reads the same as its expression. */
export const equality = (...operands) =>
  ['Expected equality of these values:', ...operands.map(operand)].join('\n');

/** Catch2's. */
export const required = (expression, expansion) =>
  `  REQUIRE( ${expression} )\nwith expansion:\n  ${expansion}`;
