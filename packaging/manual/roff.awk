# Turns the text of --help into a manual page.
# Variables: name, summary, version, and related, which lists other pages.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return "\\&" text
}

function begin_section(title) {
    if (section != title)
        print ".SH " title
    section = title
}

BEGIN {
    print ".TH " toupper(name) " 1 \"\" \"COBRA " version "\" \"User Commands\""
    print ".SH NAME\n" name " \\- " summary
}

/^Usage: / || section == "SYNOPSIS" && /^ / {
    begin_section("SYNOPSIS")
    sub(/^(Usage:)? +/, "")
    print ".B \"" escaped($0) "\"\n.br"
    next
}

/^$/ {
    in_list = 0
    after_gap = 1
    next
}

{ begin_section("DESCRIPTION") }

# An option or a command, and its meaning after a wide gap or on the next line.
/^  -/ || /^  [^ ].*  [^ ]/ {
    sub(/^ +/, "")
    gap = index($0 "  ", "  ")
    print ".TP\n.B \"" escaped(substr($0, 1, gap - 1)) "\""
    $0 = substr($0, gap)
    in_list = 1
    after_gap = 0
}

in_list && (/^   |^$/ || gap) {
    sub(/^ +/, "")
    if ($0 != "")
        print escaped($0)
    gap = 0
    next
}

/^ / {
    print (after_gap ? ".PP\n" : "") ".EX\n" escaped($0) "\n.EE"
    after_gap = 0
    next
}

{
    print (after_gap || in_list ? ".PP\n" : "") escaped($0)
    after_gap = in_list = 0
}

END {
    print ".SH SEE ALSO\n.nh\n.ad l\n" related
    print ".PP\nThe full manual is in share/doc/cobra, under the same prefix as this page."
}
