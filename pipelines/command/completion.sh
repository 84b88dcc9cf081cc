# shellcheck shell=bash
# Bash's completion for gst-cufft. The effects, options and settings come from the program's help.

_gst_cufft() {
  local program=${1/#\~/$HOME} line=${COMP_LINE:0:COMP_POINT} word effect='' choices typed
  local current=${line##* }

  # Not COMP_WORDS, which is split at each = too.
  read -ra typed <<<"${line%"$current"}"
  for word in "${typed[@]:1}"; do
    if [[ $word == + ]]; then
      effect=''
    elif [[ -z $effect && $word == [a-z]* ]]; then
      effect=$word
    fi
  done

  COMPREPLY=()
  if [[ $current == -*=* ]]; then
    return
  elif [[ $current == -* ]]; then
    choices=$("$program" --help | sed -nE 's/^  (--[a-z-]+=?).*/\1/p')
  elif [[ -z $effect ]]; then
    choices=$("$program" --help | sed -nE 's/^  ([a-z]+)  .*/\1/p')
  elif [[ $current =~ ^([a-z-]+)=(.*) ]]; then
    current=${BASH_REMATCH[2]}
    choices=$("$program" "$effect" --help 2>/dev/null | sed -n "/^  ${BASH_REMATCH[1]}=/,/^  [a-z]/p" |
      tr -s ' \n' ' ' | sed -nE 's/.*\((one of ([^)]*)|(true or false))\).*/\2\3/p' | sed 's/,\| or//g')
  elif [[ -n $current ]] && ! compgen -f -- "$current" >/dev/null; then
    choices=$("$program" "$effect" --help 2>/dev/null | sed -nE 's/^  ([a-z-]+=).*/\1/p')
  fi
  # With no reply, bash offers files.
  mapfile -t COMPREPLY < <(compgen -W "${choices-}" -- "$current")
  [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
}

complete -o default -F _gst_cufft gst-cufft
