# Lists the options that the text of --help describes, as words to complete.
# An option that takes one of a few values, such as -fx=a|b, gives a word for each.

/^  -/ {
    sub(/^ +/, "")
    sub(/  .*/, "")
    for (i = 1; i <= NF; i++) {
        if ($i !~ /^-/)
            continue
        word = $i
        sub(/,$|\[.*/, "", word)
        equals = index(word, "=")
        count = split(substr(word, equals + 1), choices, "|")
        for (c = 1; c <= count; c++) {
            if (equals)
                sub(/[A-Z]+$/, "", choices[c])
            if (!seen[word = substr($i, 1, equals) choices[c]]++)
                printf "%s ", word
        }
    }
}

END { print "--help" }
