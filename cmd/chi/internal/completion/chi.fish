# Completion of chi for fish. Load it with: chi completion fish | source

function __chi_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l chi (string replace -r '^~/' "$HOME/" -- $words[1])
    set -e words[1]
    set -l answer ($chi __complete -- $words "$word" 2>/dev/null)
    set -l paths "$answer[1]"
    set -e answer[1]
    string join \n -- $answer
    switch $paths
        case files
            # For a command that it does not know, fish completes files.
            complete -C "__chi_no_such_command $word"
        case folders
            complete -C "__chi_no_such_command $word" | string match -r '.*/$'
    end
end

complete -c chi -e
complete -c chi -f -k -a '(__chi_complete)'
