# Completion of chi for bash 3.2 and later. Load it with: eval "$(chi completion bash)"

_chi() {
	# bash splits words at = and :, so join what no space separates.
	local line=${COMP_LINE:0:COMP_POINT} rest word i
	local -a words=()
	for ((i = 0; i <= COMP_CWORD; i++)); do
		rest=${line#"${line%%[![:space:]]*}"}
		word=${COMP_WORDS[i]}
		((i == COMP_CWORD)) && word=$rest
		if ((i > 0)) && [[ $rest == "$line" ]]; then
			words[${#words[@]} - 1]+=$word
		else
			words+=("$word")
		fi
		line=${rest:${#word}}
	done

	# $2 is the part of the last word that bash replaces.
	local kept=${words[${#words[@]} - 1]%"$2"} paths=
	COMPREPLY=()
	{
		IFS= read -r paths
		while IFS=$'\t' read -r word rest; do
			COMPREPLY+=("${word#"$kept"}")
		done
	} < <("${1/#\~\//$HOME/}" __complete -- "${words[@]:1}" 2>/dev/null)

	case $paths in
	files) paths=-f ;;
	folders) paths=-d ;;
	*) return 0 ;;
	esac
	compopt -o filenames 2>/dev/null
	while IFS= read -r word; do
		COMPREPLY+=("$word")
	done < <(compgen "$paths" -- "$2")
}

complete -F _chi chi
