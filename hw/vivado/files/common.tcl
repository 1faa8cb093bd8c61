# What build.tcl and synth_core.tcl share. All paths are relative to this folder.

source settings.tcl

# Vivado prints an uncaught error's message as it is, and leaves batch mode with a status of 1.
proc fail {message} {
    error "ERROR: \[fpnet\] $message"
}

proc announce {core step} {
    puts "fpnet: $core: $step"
    flush stdout
}

proc chosen_cores {} {
    global argv
    if {![info exists argv] || ![llength $argv]} {
        return {sta ap}
    }
    foreach core $argv {
        if {$core ni {sta ap}} {
            fail "Unknown core '$core'. Name sta, ap, or neither to get both."
        }
    }
    return $argv
}

proc add_sources {top sources memories} {
    foreach name [concat $sources $memories] {
        add_files -norecurse rtl/$name
    }
    foreach name $memories {
        set_property file_type {Memory Initialization Files} [get_files $name]
    }
    # By default, a memory file that cannot be opened is only a warning, and the weights become zeros.
    set_msg_config -id {Synth 8-4445} -new_severity ERROR
    # Vivado leaves out the files that are not under the top, so it must not guess which module that is.
    set_property top $top [current_fileset]
    update_compile_order -fileset sources_1
}

if {[package vcompare [regexp -inline {\d+\.\d+} [version -short]] 2022.2] < 0} {
    fail "This needs Vivado 2022.2 or later, not [version -short]."
}
if {![llength [get_parts -quiet $settings(part)]]} {
    fail "This Vivado has no part $settings(part). Check its edition and its installed devices."
}

file mkdir reports
