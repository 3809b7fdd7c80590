#compdef kata
_kata() {
  local -a choices
  choices=(${(f)"$(${~words[1]} complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#choices )); then compadd -a choices; else _files; fi
}
if [[ $funcstack[1] == _kata ]]; then _kata "$@"; else compdef _kata kata; fi
