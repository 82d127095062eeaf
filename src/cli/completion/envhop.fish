# Completion for envhop in fish. envhop prints what the word may become, and exits with 3 where a file fits too.
function __envhop_complete
    set -l typed (commandline -ct)
    # The word may have a quote that is still open.
    set -l word (string unescape -- "$typed"; or string unescape -- "$typed'"; or string unescape -- "$typed\"")
    envhop completion --words -- (commandline -opc)[2..] "$word" 2>/dev/null
    test $status = 3; and __fish_complete_path "$typed"
end
complete -c envhop -f -a '(__envhop_complete)'
