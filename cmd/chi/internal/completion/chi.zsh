#compdef chi
# Completion of chi for zsh. Save it as _chi in $fpath, or after compinit: eval "$(chi completion zsh)"

_chi() {
	local -a answer candidates
	local line result=1
	answer=("${(@f)$(${(Q)words[1]/#\~\//$HOME/} __complete -- "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
	for line in "${(@)answer[2,-1]}"; do
		candidates+=("${${line%%$'\t'*}//:/\\:}${${line#*$'\t'}:+:${line#*$'\t'}}")
	done
	_describe -V chi candidates && result=0
	case $answer[1] in
	files) compset -P '--*='; _files && result=0 ;;
	folders) compset -P '--*='; _path_files -/ && result=0 ;;
	esac
	return result
}

if [[ $funcstack[1] == _chi ]]; then
	_chi "$@"
else
	compdef _chi chi
fi
