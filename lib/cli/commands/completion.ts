import { ExitCode, UsageError } from '../../base/errors.js';
import type { Invocation } from '../invocation.js';

// Both scripts leave every decision to `rocm-ctest --complete`, so a saved copy fits later versions too.
const SCRIPTS = new Map([
  [
    'bash',
    `_rocm_ctest() {
  local words=("\${COMP_WORDS[@]:0:COMP_CWORD+1}") answer word
  words=("\${words[@]/#\\~\\//$HOME/}")
  mapfile -t answer < <("\${words[0]}" --complete "\${words[@]:1}" 2> /dev/null)
  COMPREPLY=()
  case \${answer[0]-} in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    *) for word in "\${answer[@]:1}"; do COMPREPLY+=("$(printf %q "$word")"); done ;;
  esac
}
complete -F _rocm_ctest rocm-ctest`,
  ],
  [
    'zsh',
    `#compdef rocm-ctest
_rocm-ctest() {
  local -a line answer
  line=("\${(@Q)words[1,CURRENT]}")
  line=("\${(@)line/#\\~\\//$HOME/}")
  answer=("\${(@f)$("$line[1]" --complete "\${(@)line[2,-1]}" 2> /dev/null)}")
  compset -P '--[^=]#='
  case $answer[1] in
    files) _files ;;
    folders) _path_files -/ ;;
    *) compadd -- "\${(@)answer[2,-1]}" ;;
  esac
}
# As a file in fpath, this script is the function's first call.
if [[ $funcstack[1] == _rocm-ctest ]]; then _rocm-ctest "$@"; else compdef _rocm-ctest rocm-ctest; fi`,
  ],
]);

export function execute({ flags, terminal }: Invocation): number {
  const shell = flags.text('shell') ?? '';
  const script = SCRIPTS.get(shell);
  if (script === undefined) throw new UsageError(`completion: expected bash or zsh, got "${shell}"`);
  terminal.print(script);
  return ExitCode.passed;
}
