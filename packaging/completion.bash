# Bash completion for plab and perceptron. Commands and options come from --help.
_perceptron_lab() {
    local program=$1 word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
    local command= choices=
    local datasets="mnist fashion-mnist emnist emnist-byclass emnist-bymerge emnist-balanced
        emnist-letters emnist-digits emnist-mnist cifar10 cifar100"
    # Bash splits --option=value into three words.
    [[ $word == = ]] && word=
    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}
    [[ ${program##*/} == plab ]] && ((COMP_CWORD > 1)) && command=${COMP_WORDS[1]}

    if [[ $word == -* ]]; then
        choices=$("$program" ${command:+"$command"} --help 2>/dev/null |
            sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p')
    elif [[ ${program##*/} == plab && -z $command ]]; then
        choices=$("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
    elif [[ $before == --kernel ]]; then
        choices="reference tuned"
    elif [[ $before == --* ]] && choices=$("$program" ${command:+"$command"} --help 2>/dev/null |
        sed -n "s/^  $before=.*; some of: \([^(]*\).*/\1/p" | tr -d ,) && [[ $choices ]]; then
        :
    elif [[ $before == --only ]]; then
        choices="worksheet companions all $("$program" report --help |
            sed -n '/^Studies:/,/^$/s/^  \([a-z_]*\) .*/\1/p')"
    elif [[ $before == --dataset || ($command =~ ^(run|data)$ && $before != --*) ]]; then
        choices=$datasets
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _perceptron_lab plab perceptron
