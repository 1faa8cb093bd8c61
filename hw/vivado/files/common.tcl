# What the other scripts share. All paths are relative to this folder.

# Vivado prints an uncaught error's message as it is, and leaves batch mode with a status of 1.
proc fail {message} {
    error "ERROR: \[fpnet\] $message"
}

proc announce {design step} {
    puts "fpnet: $design: $step"
    flush stdout
}

proc read_text {path} {
    set file [open $path]
    fconfigure $file -encoding utf-8
    set text [read $file]
    close $file
    return $text
}

proc write_text {path text} {
    file mkdir [file dirname $path]
    set file [open $path w]
    puts -nonewline $file $text
    close $file
    return $text
}

# Whether the word stands after -tclargs.
proc given {word} {
    return [expr {[info exists ::argv] && $word in $::argv}]
}

# Those of `designs` that stand after -tclargs, or all. `options` may stand there too.
proc chosen {designs options} {
    foreach word [expr {[info exists ::argv] ? $::argv : {}}] {
        if {$word ni $designs && $word ni $options} {
            fail "Unknown argument '$word'. These are known: [join [concat $designs $options] {, }]."
        }
    }
    set named {}
    foreach design $designs {
        if {[given $design]} {
            lappend named $design
        }
    }
    return [expr {[llength $named] ? $named : $designs}]
}

source stamps.tcl
check_verified
source settings.tcl
